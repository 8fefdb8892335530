"""Cutting a program into LLVM modules: one for each stage, and one for the entry point.

A module's text holds all that its machine code depends on, so equal texts are compiled only once.
"""

import dataclasses
import functools
import hashlib
import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sunlit.compiler import ir, types
from sunlit.compiler.divergence import Divergence, Signature
from sunlit.compiler.llvm import memory
from sunlit.compiler.llvm.assembly import Assembly, Register, integer
from sunlit.compiler.llvm.definitions import Definition
from sunlit.compiler.llvm.printer import Options, print_function
from sunlit.compiler.source import CompileError

ENTRY_SYMBOL = "entry"

_FLUSH_DENORMALS = 0x8040  # The FTZ and DAZ bits of x86's MXCSR.
_ATTRIBUTES = 'attributes #0 = { nounwind "no-builtins" "min-legal-vector-width"="512" }'
_MOST_KEPT = 4096

_printed: dict[object, Definition] = {}
"""For the next program, which mostly has the same functions. The last to be used come last."""


def print_modules(
    entry: ir.Function, options: Options, deliver: Callable[[str, bool], None]
) -> None:
    """Each is delivered as soon as it is printed, so that it can be compiled meanwhile.

    The last comes with true. It has `ENTRY_SYMBOL`, a C function that takes one `tables.Table` for
    each parameter.
    """
    divergence: dict[Signature, Divergence] = {}
    signature = entry, (False,) * len(entry.parameters)
    Divergence(signature, divergence)

    contents = functools.cache(lambda function: _contents(function, contents))
    met = set[Definition]()
    stages: dict[str, str] = {}

    def define(signature: Signature) -> Definition:
        function, varying = signature
        key = contents(function), varying, options
        definition = _printed.pop(key, None)
        if definition is None:
            definition = print_function(divergence[signature], options, define)
        _printed[key] = definition
        deliver_stages(definition)
        return definition

    def deliver_stages(definition: Definition) -> None:
        if definition not in met:
            met.add(definition)
            for callee in definition.calls:
                deliver_stages(callee)
            if definition.is_stage:
                text = _module(definition, f"@{memory.FAULT_SYMBOL} = external global ptr")
                if stages.setdefault(definition.symbol, text) != text:
                    raise CompileError(f"two stages are named {definition.symbol}")
                deliver(text, False)

    root = _wrapped(define(signature), len(entry.parameters), options)
    deliver(_module(root, f"@{memory.FAULT_SYMBOL} = global ptr null"), True)
    for key in [*_printed][:-_MOST_KEPT]:
        del _printed[key]


def _contents(function: ir.Function, of_callee: Callable[[ir.Function], bytes]) -> bytes:
    """A hash of all that it and its callees say."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)

    def reduce_type(type_: types.Type) -> Any:
        return int, (id(type_),)  # These live as long as the process.

    pickler.dispatch_table = {
        ir.Function: lambda callee: (bytes, (of_callee(callee),)),
        types.Struct: reduce_type,
        types.Resources: reduce_type,
    }
    pickler.dump([getattr(function, field.name) for field in dataclasses.fields(function)])
    return hashlib.sha256(stream.getbuffer()).digest()


def _module(root: Definition, fault_site: str) -> str:
    inlined = _inlined_by(root)
    declarations = {line: None for each in [root, *inlined] for line in each.declarations}
    stages = {
        callee.prototype: None
        for each in [root, *inlined]
        for callee in each.calls
        if callee.is_stage
    }
    return "\n".join([
        fault_site,
        *declarations,
        *stages,
        f"define {root.header} #0 {{\n{root.body}\n}}",
        *(f"define internal {each.header} alwaysinline #0 {{\n{each.body}\n}}" for each in inlined),
        _ATTRIBUTES,
    ])  # fmt: skip


def _inlined_by(root: Definition) -> list[Definition]:
    """With callers first, inlining copies each body only once."""
    found: dict[str, Definition] = {}

    def visit(caller: Definition) -> None:
        for callee in caller.calls:
            if not callee.is_stage and callee.symbol not in found:
                visit(callee)
                found[callee.symbol] = callee

    visit(root)
    return [*reversed(found.values())]


def _wrapped(entry: Definition, tables: int, options: Options) -> Definition:
    code = Assembly(options.lanes)
    parameters = [code.register("ptr", 0) for _ in range(tables)]
    everyone = code.broadcast(Register("i1", 0, "true"), options.lanes)
    with _denormals_flushed(code, options):
        entry.call(code, [everyone, *parameters])
    code.write("ret void")
    body, _ = code.listing.pruned()
    return Definition(
        f"@{ENTRY_SYMBOL}", has_effects=True, places=[*range(tables)], parameters=parameters,
        outcomes=[], computed=[], body=body, declarations=[*code.declarations], calls=[entry],
        size=entry.size,
    )  # fmt: skip


@contextmanager
def _denormals_flushed(code: Assembly, options: Options) -> Iterator[None]:
    if not options.is_x86:  # Arm handles them at full speed.
        yield
        return
    code.declare("declare void @llvm.x86.sse.stmxcsr(ptr)\ndeclare void @llvm.x86.sse.ldmxcsr(ptr)")
    saved = code.allocate("i32")
    changed = code.allocate("i32")
    code.write(f"call void @llvm.x86.sse.stmxcsr({saved})")
    flushing = code.binary("or", code.load("i32", 0, saved), integer(_FLUSH_DENORMALS))
    code.write(f"store {flushing}, {changed}\ncall void @llvm.x86.sse.ldmxcsr({changed})")
    yield
    code.write(f"call void @llvm.x86.sse.ldmxcsr({saved})")
