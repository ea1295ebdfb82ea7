"""The project that `roplat new` makes, built and run by its own Makefile."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_the_project_builds_runs_and_stops(monkeypatch):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory(dir="/dev/shm") as shm:
        monkeypatch.setenv("ROPLAT_RUNTIME_DIR", shm)
        project = Path(home, "my-rover")
        subprocess.run([Path(sys.executable).with_name("roplat"), "new", project], check=True)

        # The library and the package are those of the other tests, so that neither is built twice.
        shutil.copy(ROOT / "Cargo.lock", project)
        monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        subprocess.run(["make", "-C", ROOT, "install", "PROFILE=dev", f"PREFIX={home}"], check=True)
        monkeypatch.setenv("CMAKE_PREFIX_PATH", home)
        command = ["make", "run", f"VENV={sys.prefix}"]
        pipes = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(command, cwd=project, **pipes) as make:
            try:
                pattern = r"monitor +\| angle (\S+) rad, torque (\S+) Nm"
                lines = filter(None, (re.match(pattern, line) for line in make.stdout))
                angle, torque = next(map(float, it.groups()) for it in lines if float(it[1]))
            finally:
                os.killpg(make.pid, signal.SIGINT)
            rest = make.stdout.read()
    assert abs(torque + 2.5 * angle) < 0.01
    assert "sensor exited with status 0" in rest and "monitor exited with status 0" in rest
