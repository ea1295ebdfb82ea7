"""The monitor: prints the latest command twice a second."""

import contextlib
import time

from messages import Command

import roplat


def main() -> None:
    with roplat.ipc.subscriber("@NAME@/commands", Command) as commands:
        while True:
            if command := commands.get_latest():
                print(f"angle {command.cause.angle:+.3f} rad, torque {command.torque:+.3f} Nm")
            time.sleep(0.5)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
