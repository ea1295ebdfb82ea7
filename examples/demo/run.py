"""Starts the demo's three processes: `run.py SENSOR CONTROLLER`. Their order does not matter."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main(sensor: str, controller: str) -> int:
    monitor = [sys.executable, str(Path(__file__).with_name("monitor.py"))]
    # In a directory of its own, the demo meets neither a robot nor another demo.
    with tempfile.TemporaryDirectory(prefix="roplat-demo-", dir="/dev/shm") as directory:
        os.environ["ROPLAT_RUNTIME_DIR"] = directory
        processes: list[subprocess.Popen[bytes]] = []
        try:
            processes.extend(map(subprocess.Popen, [monitor, [controller], [sensor]]))
            return int(any(process.wait() != 0 for process in processes))
        except KeyboardInterrupt:
            return 130
        finally:
            for process in processes:
                process.kill()
                process.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
