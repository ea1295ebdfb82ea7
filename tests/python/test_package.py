"""The type hints."""

import runpy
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


def test_the_stubs_have_the_live_module_s_documentation():
    script = runpy.run_path(str(ROOT / "roplat_py/document_stubs.py"))
    for module, stub in script["STUBS"].items():
        text = stub.read_text()
        assert text.count('"""') > 100
        assert not script["outdated"](text, module), "run roplat_py/document_stubs.py"
