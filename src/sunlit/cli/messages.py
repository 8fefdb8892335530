"""What the user is told, on standard error, and the status that the command ends with."""

import enum
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, SceneWarning

_DASK_LOGGERS = "distributed", "distributed.client"


class Status(enum.IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


def say(text: object) -> None:
    print(text, file=sys.stderr, flush=True)


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show notes, warnings and the failures that users can mend as single lines."""
    log = logging.getLogger("sunlit")
    handler = _Say()
    # Dask logs a traceback for each failure that it also raises.
    quiet = str(dict.fromkeys(_DASK_LOGGERS, "critical"))
    os.environ.setdefault("DASK_LOGGING", quiet)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings(action="always", category=SceneWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            yield
    except (SceneError, DeviceError, OSError, MemoryError) as error:
        say(f"error: {'out of memory' if isinstance(error, MemoryError) else error}")
        sys.exit(Status.BAD_INPUT if isinstance(error, SceneError) else Status.FAILED)
    except KeyboardInterrupt:
        sys.exit(Status.INTERRUPTED)
    finally:
        log.removeHandler(handler)
        if os.environ["DASK_LOGGING"] == quiet:
            del os.environ["DASK_LOGGING"]
