"""Compiling kernels for this machine's CPU, and calling them without the GIL."""

import ctypes
import functools
import logging
import os
import typing
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import llvmlite
import llvmlite.binding as llvm

from sunlit.compiler import cache
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.language import Flag
from sunlit.compiler.llvm import memory, printer
from sunlit.compiler.llvm.tables import Table

_WIDTHS = 1, 2, 4, 8, 16

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Host:
    triple: str
    cpu: str
    features: str

    @property
    def lanes(self) -> int:
        """How many floats a vector register holds."""
        features = self.features.split(",")
        return 16 if "+avx512f" in features else 8 if "+avx2" in features else 4


@functools.cache
def host() -> Host:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return Host(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


class NativeKernel:
    """An entry point as machine code. Several threads may call it at once."""

    def __init__(self, machine_code: bytes, parameters: Sequence[type]) -> None:
        self._parameters = [*parameters]
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
        self._engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(self._parameters))
        self._function = prototype(self._engine.get_function_address(printer.ENTRY_SYMBOL))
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
        machine_code = cache.cached(key, lambda: _compile(entry, flags, options))
        _loaded[key, *parameters] = NativeKernel(machine_code, parameters)
    return _loaded[key, *parameters]


_loaded: dict[object, NativeKernel] = {}

compile_once = functools.cache(compile_native)
"""For the host's own small kernels, whose fingerprints would take longer than their work."""


def _target_machine() -> llvm.TargetMachine:
    target = llvm.Target.from_triple(host().triple)
    return target.create_target_machine(host().cpu, host().features, opt=2, jit=True)


def _compile(
    entry: Callable[..., None], flags: Collection[Flag], options: printer.Options
) -> bytes:
    _log.info("Compiling %s for this CPU; the result is kept for next time", entry.__name__)
    text = printer.print_module(translate_entry(entry, flags), options)
    machine = _target_machine()
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple = host().triple
    module.data_layout = str(machine.target_data)
    module.verify()
    _optimize(module, machine)
    return bytes(machine.emit_object(module))


def _optimize(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    """LLVM's usual passes take four times as long as these, and gain next to nothing."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_aggressive_dce_pass()
    passes.add_simplify_cfg_pass()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_aggressive_dce_pass()
    # This dissolves the structs that calls returned, on which SCCP would take quadratic time.
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.add_sccp_pass()
    passes.add_aggressive_dce_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_simplify_pass()
    passes.add_lcssa_pass()
    passes.add_loop_rotate_pass()
    passes.add_loop_unroll_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
