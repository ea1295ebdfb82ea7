"""The type hints."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_stubs_match_the_live_module():
    allowed = Path(__file__).with_name("stubtest_allowlist.txt")
    modules = ["roplat._native", "roplat._link"]
    run("-m", "mypy.stubtest", *modules, "--allowlist", allowed, "--ignore-unused-allowlist")
