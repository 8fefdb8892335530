"""Starting Python in a child process, and saying how a process ended, on any system."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

_NO_ERROR_BOXES = 0x0003  # SEM_FAILCRITICALERRORS and SEM_NOGPFAULTERRORBOX.
_WINDOWS_FAULTS = {
    0xC0000005: "Access violation",
    0xC000001D: "Illegal instruction",
    0xC00000FD: "Stack overflow",
    0xC0000409: "Aborted",
}


def start_python(
    arguments: Sequence[str], variables: Mapping[str, str], stderr: int, bufsize: int = -1
) -> "subprocess.Popen[bytes]":
    """With pipes for its input and output. Ctrl-C is for the parent to answer, and misses it."""
    environment = {**os.environ, **variables}
    executable = sys.executable
    # A session of its own would undo any niceness, as Linux shares processors evenly among those.
    options: dict[str, Any] = {"process_group": 0}
    if sys.platform == "win32":
        options = {"creationflags": subprocess.CREATE_NO_WINDOW}  # It shares no console.
        # A venv's python.exe only launches the real one, whose id and memory we could not see.
        if sys.prefix != sys.base_prefix:
            environment["__PYVENV_LAUNCHER__"] = executable
            executable = sys._base_executable  # type: ignore[attr-defined]
    return subprocess.Popen(
        [executable, *arguments],
        bufsize=bufsize,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment,
        **options,
    )


def crash_quietly() -> None:
    """In a child, leave no core file, and show no dialog that waits for a click."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(_NO_ERROR_BOXES)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def describe_exit(status: int) -> str:
    """POSIX gives a fatal signal as its negative. Windows gives the code of the fault."""
    fault = _WINDOWS_FAULTS.get(status % (1 << 32))
    if not fault and -signal.NSIG < status < 0 and os.name == "posix":
        fault = signal.strsignal(-status)
    return fault or f"exit status {status}"
