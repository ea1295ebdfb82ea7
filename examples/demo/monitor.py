"""The monitor: checks every command, and shows rates and latencies twice a second."""

import math
import sys
import time

from messages import Command, Reading

import roplat

HEADING = """\
 Rust sensor     C++ controller    Rust to C++, µs    C++ to Python, µs     angle
  readings/s         commands/s       p50      p99       p50        p99       rad"""


def percentile(nanos: list[int], percent: int) -> float:
    return sorted(nanos)[(len(nanos) - 1) * percent // 100] / 1000


def main() -> None:
    commands = roplat.ipc.consumer("demo/commands", Command)
    readings = roplat.ipc.subscriber("demo/readings", Reading)
    readings.wait(timeout=60)
    print(HEADING, flush=True)

    received, shown_tick, shown_at = 0, 0, time.monotonic()
    to_cpp: list[int] = []
    to_python: list[int] = []
    while drive := (command := commands.pop(timeout=60)).as_Drive():
        to_python.append(time.monotonic_ns() - drive.sent)
        to_cpp.append(drive.sent - drive.cause.sent)
        if drive.number != received:
            sys.exit(f"command {received} was lost")
        angle = drive.cause.angle
        if (
            not math.isclose(angle, math.sin(drive.cause.tick / 1000))
            or drive.torque != -2.5 * angle
        ):
            sys.exit(f"command {received} was changed: {command}")
        received += 1

        seconds = time.monotonic() - shown_at
        if seconds >= 0.5 and (latest := readings.get_latest()):
            print(
                f"{(latest.tick - shown_tick) / seconds:12.0f}{len(to_cpp) / seconds:19.0f}"
                f"{percentile(to_cpp, 50):10.1f}{percentile(to_cpp, 99):9.1f}"
                f"{percentile(to_python, 50):10.1f}{percentile(to_python, 99):11.1f}"
                f"{latest.angle:10.3f}",
                flush=True,
            )
            shown_tick, shown_at, to_cpp, to_python = latest.tick, shown_at + seconds, [], []

    stop = command.as_Stop()
    if not stop or stop.number != received or received == 0:
        sys.exit(f"{received} commands arrived, and then {command}")
    print(f"All {received} commands arrived, in order and unchanged.")


if __name__ == "__main__":
    main()
