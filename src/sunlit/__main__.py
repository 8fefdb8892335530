"""Where both `sunlit` and `python -m sunlit` start."""

import os
import signal

_INTERRUPTED = 130


def main() -> None:
    """Until a command has something to save, Ctrl-C and SIGTERM end the process on the spot.

    A `KeyboardInterrupt` would not do: inside an import, a library may print it, swallow it or turn
    it into an `ImportError`.
    """
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: os._exit(_INTERRUPTED))

    import sunlit.cli

    sunlit.cli.main(prog_name="sunlit")


if __name__ == "__main__":
    main()
