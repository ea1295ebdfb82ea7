"""The `roplat` command."""

import signal
import sys

from roplat import _native


def main() -> int:
    # The command never returns to the interpreter while it runs, so Ctrl-C must act by itself.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
