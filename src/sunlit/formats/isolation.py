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
import subprocess
import sys
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, Concatenate, Generic, ParamSpec, TypeVar

from sunlit.compiler.workers import can_start_python
from sunlit.errors import SceneError, SceneWarning
from sunlit.files.provenance import Provenance, Search, note_search, tracking
from sunlit.files.sources import excerpt, note_read
from sunlit.processes import crash_quietly, describe_exit, start_python

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

SECONDS = 60.0
"""What a call may take, with a second more for each megabyte of the files that were read."""

MEMORY = 4 << 30
"""The bytes that a child may hold, with 256 more for each byte of those files."""

KERNEL_GUARDS = sys.platform == "linux"
"""Linux limits a child's memory, and ends it with its parent. Elsewhere threads see to both."""

_POLL_SECONDS = 0.02
_START = "from sunlit.formats.isolation import _serve; _serve({})"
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
                limits = self._child.limits = _Limits(SECONDS, MEMORY)
                limits.allow_for(self._folder / self._path)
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


class _Limits:
    """They grow with the files that have been read."""

    def __init__(self, seconds: float, memory: int) -> None:
        self.seconds = seconds
        self.memory = memory
        self._files: set[Path] = set()

    def allow_for(self, path: Path) -> None:
        if path not in self._files and os.path.isfile(path):  # noqa: PTH113
            self._files.add(path)
            size = path.stat().st_size
            self.seconds += size / 1e6
            self.memory += 256 * size


class _Child:
    """The parent's end."""

    def __init__(self) -> None:
        search_path = os.pathsep.join(os.path.abspath(each) for each in sys.path)  # noqa: PTH100
        self._parent = os.getpid()
        variables = {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
        script = _START.format(KERNEL_GUARDS)
        self._process = start_python(["-P", "-c", script], variables, subprocess.PIPE)
        self._ran_out_of_memory = False
        self.limits = _Limits(SECONDS, MEMORY)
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
            with contextlib.nullcontext() if KERNEL_GUARDS else self._watching_memory():
                self.tell(request)
                while (message := pickle.load(self._process.stdout))[0]:
                    note, *details = message
                    note(*details)
                    if note is note_read:
                        self.limits.allow_for(details[0].absolute())
                    self.tell(None)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            cause = _cause_of_death(self._process.returncode, time.monotonic() - start)
            if self._ran_out_of_memory:
                cause = _cause_of(MemoryError())
            return None, SceneError(f"{path}: {cause}; the file may be damaged"), []
        except BaseException:
            self.stop()
            raise
        _, result, error, cautions, is_sound = message
        if not is_sound:
            self.stop()
        return result, error, cautions

    @contextlib.contextmanager
    def _watching_memory(self) -> Iterator[None]:
        """From here, since a thread in the child would wait for the interpreter's lock."""
        import psutil

        is_done = threading.Event()
        installed = psutil.virtual_memory().total

        def watch() -> None:
            with contextlib.suppress(psutil.Error):
                child = psutil.Process(self._process.pid)
                while not is_done.wait(_POLL_SECONDS):
                    usage = child.memory_info()
                    held = usage.vms if os.name == "nt" else usage.rss  # There, what is committed.
                    if held > min(self.limits.memory, installed):
                        self._ran_out_of_memory = True
                        self._process.kill()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            is_done.set()
            watcher.join()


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
    return f"its parser crashed ({describe_exit(status)})"


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Watchdog:
    """A child's limits. They hold even while native code keeps the interpreter's lock."""

    def __init__(self, limits: _Limits) -> None:
        self._limits = limits

    def allow_for(self, path: Path) -> None:
        self._limits.allow_for(path.absolute())
        if sys.platform == "linux" and KERNEL_GUARDS:
            import resource

            ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
            installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
            limits = self._limits.memory, installed, ceiling
            limit = min(each for each in limits if each != resource.RLIM_INFINITY)
            resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))
        self.wind()

    def wind(self) -> None:
        faulthandler.dump_traceback_later(self._limits.seconds, exit=True)


_watchdog: _Watchdog | None = None  # In a child.


class _Parent(Provenance):
    """The child's end. It tells of each file before reading it, so a crash loses no record."""

    def __init__(self) -> None:
        super().__init__()
        self.requests = os.fdopen(os.dup(0), "rb")
        self.replies = os.fdopen(os.dup(1), "wb")
        _end_with_parent(os.dup(2))
        crash_quietly()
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

    Elsewhere a thread waits. If a parser keeps the interpreter's lock, the clock ends it instead.
    """
    if sys.platform == "linux" and KERNEL_GUARDS:
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
        return
    import psutil

    def wait(parent: psutil.Process) -> None:
        parent.wait()
        os._exit(1)

    threading.Thread(target=wait, args=[psutil.Process(os.getppid())], daemon=True).start()


def _serve(kernel_guards: bool) -> None:
    """A child's life: one subject after another."""
    global KERNEL_GUARDS
    KERNEL_GUARDS = kernel_guards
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
                    _watchdog = _Watchdog(limits)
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
