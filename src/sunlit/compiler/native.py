"""Compiling kernels for this machine's CPU, and calling them without the GIL."""

import ctypes
import functools
import marshal
import os
import threading
import typing
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import llvmlite
import llvmlite.binding as llvm

from sunlit.collector import collector_paused
from sunlit.compiler import cache, notices
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.language import Flag
from sunlit.compiler.llvm import codegen, memory, modules, printer
from sunlit.compiler.llvm.tables import Table
from sunlit.compiler.workers import hired_workers

_WIDTHS = 1, 2, 4, 8, 16

# Python runs one thread at a time anyway, and this way each reuses what the last has printed.
_printing = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child would have no thread to finish the job.
    os.register_at_fork(
        before=_printing.acquire,
        after_in_parent=_printing.release,
        after_in_child=_printing.release,
    )


@dataclass(frozen=True)
class Host:
    triple: str
    cpu: str
    features: str

    @property
    def target(self) -> codegen.Target:
        return self.triple, self.cpu, self.features

    @property
    def lanes(self) -> int:
        """How many floats a vector register holds."""
        features = self.features.split(",")
        return 16 if "+avx512f" in features else 8 if "+avx2" in features else 4


@functools.cache
def host() -> Host:
    features = llvm.get_host_cpu_features().flatten()
    return Host(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


class NativeKernel:
    """An entry point as machine code. Several threads may call it at once."""

    def __init__(self, objects: Sequence[bytes], parameters: Sequence[type]) -> None:
        self._parameters = [*parameters]
        machine = codegen.target_machine(host().target)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        for machine_code in objects:
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
        self._engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(self._parameters))
        self._function = prototype(self._engine.get_function_address(modules.ENTRY_SYMBOL))
        fault = self._engine.get_global_value_address(memory.FAULT_SYMBOL)
        self._fault_site = ctypes.c_char_p.from_address(fault)

    def __call__(self, *arguments: object) -> None:
        """Run on resources, or on `Table`s made from them ahead of time."""
        tables = [x if isinstance(x, Table) else Table(x) for x in arguments]
        if [table.kind for table in tables] != self._parameters:
            raise TypeError(f"expected ({', '.join(kind.__name__ for kind in self._parameters)})")
        self._function(*[table.address for table in tables])
        if site := self._fault_site.value:
            self._fault_site.value = None
            raise IndexError(f"{site.decode()}: buffer index out of range")


def compile_native(
    entry: Callable[..., None], flags: Collection[Flag] = (), *, lanes: int | None = None
) -> NativeKernel:
    """Compile an entry point, or fetch it from the cache. `SUNLIT_DEBUG=1` adds bounds checks."""
    if lanes not in (None, *_WIDTHS):
        raise ValueError(f"lanes must be one of {', '.join(map(str, _WIDTHS))}, not {lanes}")
    options = printer.Options(
        lanes=lanes or host().lanes,
        check_bounds=os.environ.get("SUNLIT_DEBUG") == "1",
        is_x86=host().triple.startswith("x86_64"),
    )
    *parameters, _ = typing.get_type_hints(entry).values()
    key = llvmlite.__version__, repr(host()), repr(options), fingerprint(entry, flags)
    if (key, *parameters) not in _loaded:
        subject = notices.meet(entry, flags)

        def build() -> bytes:
            with notices.announcing(subject, "this CPU"):
                return _compile(entry, flags, options)

        objects = marshal.loads(cache.cached(key, build))
        _loaded[key, *parameters] = NativeKernel(objects, parameters)
    return _loaded[key, *parameters]


_loaded: dict[object, NativeKernel] = {}

compile_once = functools.cache(compile_native)
"""For the host's own small kernels, whose fingerprints would take longer than their work."""


def _compile(
    entry: Callable[..., None], flags: Collection[Flag], options: printer.Options
) -> bytes:
    jobs: list[Future[bytes]] = []
    with hired_workers() as workers:

        def deliver(text: str, is_last: bool) -> None:
            jobs.append(workers.submit(text, host().target, is_last))

        with _printing, collector_paused():
            modules.print_modules(translate_entry(entry, flags), options, deliver)
        return marshal.dumps([job.result() for job in dict.fromkeys(jobs)])
