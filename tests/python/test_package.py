"""The manual's examples and the type hints."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", ["python.md", "python-link.md"])
def test_the_manual_s_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert len(examples) >= 4
    run("-W", "error", "-c", "\n".join(examples))


def test_the_readme_s_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    run("-W", "error", "-c", example)


def test_the_stubs_match_the_live_module():
    allowed = Path(__file__).with_name("stubtest_allowlist.txt")
    modules = ["roplat._native", "roplat._link"]
    run("-m", "mypy.stubtest", *modules, "--allowlist", allowed, "--ignore-unused-allowlist")
