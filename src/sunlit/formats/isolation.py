"""Running a native parser in a child process, where a damaged file can crash, hang or eat memory.

`multiprocessing` would import the user's script again, and a Dask worker may not use it. This
guards against accidents. It is no sandbox: the child can do whatever its parent can.
"""

import contextlib
import faulthandler
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Concatenate, Generic, ParamSpec, TypeVar

from sunlit.compiler.workers import can_start_python
from sunlit.errors import SceneError, SceneWarning
from sunlit.files.provenance import Provenance, Search, note_search, tracking
from sunlit.files.sources import excerpt, note_read

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

SECONDS = 60.0
"""What a call may take, with a second more for each megabyte of the files that were read."""

MEMORY = 4 << 30
"""The bytes that a child may hold on Linux, with 256 more for each byte of those files."""

_START = "from sunlit.formats.isolation import _serve; _serve()"
_SCRATCH = "sunlit-parser-{}-"


def isolated(path: Path, parse: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`parse(*args, **kwargs)`, from a child process. Any failure is a `SceneError` about `path`.

    `parse` is a module's own function, and its arguments and result can be pickled. Its warnings,
    and the record of what it reads and searches for, reach the caller.
    """
    with contextlib.closing(Isolated(path, parse, *args, **kwargs)) as parsed:
        return parsed.call(_itself)


class Isolated(Generic[S]):
    """As `isolated`, but the result stays in the child, for any number of calls.

    It is made at the first call, and again if the child has been lost or this has been pickled.
    """

    def __init__(self, path: Path, make: Callable[P, S], *args: P.args, **kwargs: P.kwargs) -> None:
        self.__setstate__((path, Path.cwd(), (make, args, kwargs)))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._path, self._folder, self._recipe

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._path, self._folder, self._recipe = state
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def call(self, method: Callable[Concatenate[S, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`method(subject, *args, **kwargs)`, in the child."""
        with self._lock:
            opening = None
            if self._child is None or not self._child.is_usable:
                self._child = _take_child(self._path)
                self._release = weakref.finalize(self, _give_back, self._child)
                limits = SECONDS, MEMORY
                opening = self._path, self._folder, {**os.environ}, limits, self._recipe
            result: T
            result, error, cautions = self._child.ask((opening, (method, args, kwargs)), self._path)
            if error:
                self.close()
        for caution in cautions:
            warnings.warn(caution, SceneWarning, stacklevel=2)
        if error:
            raise error
        return result

    def close(self) -> None:
        if self._child:
            self._child = None
            self._release()


def note_progress() -> None:
    """In a child, start the clock again. A parser with many steps calls this at each."""
    if _watchdog:
        _watchdog.wind()


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """In a child. If that crashes or is stopped, its parent removes the folder."""
    prefix = _SCRATCH.format(os.getpid())
    return tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)


def _itself(subject: T) -> T:
    return subject


class _Child:
    """The parent's end."""

    def __init__(self) -> None:
        search_path = os.pathsep.join(os.path.abspath(each) for each in sys.path)  # noqa: PTH100
        self._parent = os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent to answer.
        )
        self.stop = weakref.finalize(self, _stop, self._process, self._parent)

    @property
    def is_usable(self) -> bool:
        return self._parent == os.getpid() and self._process.poll() is None

    def tell(self, message: object) -> None:
        assert self._process.stdin
        _send(self._process.stdin, message)

    def ask(self, request: object, path: Path) -> tuple[Any, SceneError | None, list[str]]:
        """A call's result or its error, and its warnings."""
        assert self._process.stdout
        start = time.monotonic()
        try:
            self.tell(request)
            while (message := pickle.load(self._process.stdout))[0]:
                note, *details = message
                note(*details)
                self.tell(None)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            cause = _cause_of_death(self._process.returncode, time.monotonic() - start)
            return None, SceneError(f"{path}: {cause}; the file may be damaged"), []
        except BaseException:
            self.stop()
            raise
        _, result, error, cautions, is_sound = message
        if not is_sound:
            self.stop()
        return result, error, cautions


_spares = queue.SimpleQueue[_Child]()  # One is kept, since starting takes half a second.


def _take_child(path: Path) -> _Child:
    with contextlib.suppress(queue.Empty):
        while not (child := _spares.get_nowait()).is_usable:
            child.stop()
        return child
    if not can_start_python():
        raise SceneError(f"{path}: reading it needs a Python process, and sys.executable is none")
    return _Child()


def _give_back(child: _Child) -> None:
    with contextlib.suppress(OSError):
        if child.is_usable and _spares.empty():
            child.tell(None)
            _spares.put(child)
            return
    child.stop()


def _stop(process: "subprocess.Popen[bytes]", parent: int) -> None:
    if parent == os.getpid():  # A fork of the parent leaves it alone.
        with contextlib.suppress(OSError), process:
            process.kill()
        for folder in Path(tempfile.gettempdir()).glob(_SCRATCH.format(process.pid) + "*"):
            shutil.rmtree(folder, ignore_errors=True)


def _cause_of_death(status: int, seconds: float) -> str:
    if status == 1 and seconds >= SECONDS:
        return f"its parser had not finished after {seconds:.0f} s"
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"its parser crashed ({how})"


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Watchdog:
    """A child's limits. They hold even while native code keeps the interpreter's lock."""

    def __init__(self, seconds: float, memory: int) -> None:
        self._seconds = seconds
        self._memory = memory
        self._sizes: dict[Path, int] = {}
        self._total = 0

    def allow_for(self, path: Path) -> None:
        if path not in self._sizes:
            self._sizes[path] = path.stat().st_size if path.is_file() else 0
            self._total += self._sizes[path]
        if sys.platform == "linux":
            import resource

            ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
            installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
            limits = self._memory + 256 * self._total, installed, ceiling
            limit = min(each for each in limits if each != resource.RLIM_INFINITY)
            resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))
        self.wind()

    def wind(self) -> None:
        faulthandler.dump_traceback_later(self._seconds + self._total / 1e6, exit=True)


_watchdog: _Watchdog | None = None  # In a child.


class _Parent(Provenance):
    """The child's end. It tells of each file before reading it, so a crash loses no record."""

    def __init__(self) -> None:
        super().__init__()
        self.requests = os.fdopen(os.dup(0), "rb")
        self.replies = os.fdopen(os.dup(1), "wb")
        if sys.platform == "linux":
            _end_with_parent(os.dup(2))
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in 0, 1, 2:
            os.dup2(nowhere, stream)

    def note_file(self, path: Path) -> None:
        assert _watchdog
        _watchdog.allow_for(path)
        self._relay(note_read, path)

    def note_search(self, search: Search, found: list[str]) -> None:
        self._relay(note_search, search, found)

    def _relay(self, *call: object) -> None:
        _send(self.replies, call)
        pickle.load(self.requests)


def _end_with_parent(pipe: int) -> None:
    """When the pipe's other end closes, the kernel sends SIGIO, which ends this process.

    Elsewhere a child ends when it next waits for its parent, or when its time is up.
    """
    if sys.platform == "linux":
        import fcntl
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Nor does it leave a core file behind.
        fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _serve() -> None:
    """A child's life: one subject after another."""
    parent = _Parent()
    with tracking(parent), contextlib.suppress(EOFError):
        while True:
            _serve_subject(parent)


def _serve_subject(parent: _Parent) -> None:
    global _watchdog
    while request := pickle.load(parent.requests):
        opening, (method, args, kwargs) = request
        result = error = None
        is_sound = True
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SceneWarning)
            try:
                if opening:
                    path, folder, variables, limits, (make, make_args, make_kwargs) = opening
                    os.chdir(folder)
                    os.environ.update(variables)
                    _watchdog = _Watchdog(*limits)
                    _watchdog.allow_for(path)
                    subject = make(*make_args, **make_kwargs)
                note_progress()
                result = method(subject, *args, **kwargs)
            except SceneError as failure:
                error = failure
            except Exception as failure:
                error = SceneError(f"{path}: {_cause_of(failure)}; the file may be damaged")
                is_sound = False
        faulthandler.cancel_dump_traceback_later()
        cautions = [str(each.message) for each in caught if each.category is SceneWarning]
        _send(parent.replies, (None, result, error, cautions, is_sound))


def _cause_of(failure: Exception) -> str:
    if isinstance(failure, MemoryError):
        return "its parser ran out of memory"
    return f"its parser failed ({excerpt(str(failure).strip()) or type(failure).__name__})"
