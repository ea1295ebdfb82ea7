"""The manual's examples and the type hints."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_manual_s_examples_run():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 5
    run("-W", "error", "-c", "\n".join(examples))


def test_the_readme_s_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    run("-W", "error", "-c", example)


def test_the_stubs_match_the_live_module():
    allowed = Path(__file__).with_name("stubtest_allowlist.txt")
    run(
        "-m", "mypy.stubtest", "roplat._native", "--allowlist", allowed, "--ignore-unused-allowlist"
    )
