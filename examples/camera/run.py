"""Kills and restarts the camera and the vision program under a running controller.

Usage: `run.py CONTROLLER CAMERA`.
"""

import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen


def run(controller_path: str, camera_path: str, cleanup: ExitStack) -> None:
    commands = {
        "camera": [camera_path],
        "vision": [sys.executable, str(Path(__file__).with_name("vision.py"))],
        "controller": [controller_path],
    }

    def start(name: str, pipe: int | None = None) -> Popen[str]:
        process = cleanup.enter_context(Popen(commands[name], stdin=pipe, stdout=pipe, text=True))
        cleanup.callback(process.kill)
        return process

    def expect(state: str) -> None:
        for line in controller.stdout or []:
            print("controller:", line, end="", flush=True)
            if line.strip() == state:
                return
        sys.exit("the controller has stopped")

    controller = start("controller", PIPE)
    running = {name: start(name) for name in ["camera", "vision"]}
    for victim in ["camera", "vision", "camera", "vision", None]:
        expect(f"following camera {running['camera'].pid} and vision {running['vision'].pid}")
        time.sleep(0.3)  # So that some images flow.
        if any(process.poll() is not None for process in running.values()):
            sys.exit("a program has stopped by itself")
        if victim:
            print("kill -9 the", victim, flush=True)
            running[victim].kill()
            expect("holding still")
            running[victim].wait()
            running[victim] = start(victim)

    print("controller:", controller.communicate()[0], end="")
    if controller.returncode != 0:
        sys.exit("the controller failed")
    print("The controller ran on through four kills, and every target was right.")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("the controller never got there"))
    signal.alarm(120)
    with ExitStack() as stack:
        directory = tempfile.TemporaryDirectory(prefix="roplat-camera-", dir="/dev/shm")
        os.environ["ROPLAT_RUNTIME_DIR"] = stack.enter_context(directory)
        run(sys.argv[1], sys.argv[2], stack)
