"""Running kernel-language functions on arrays, on any back end."""

import functools
import itertools
import linecache
import typing
from dataclasses import dataclass, replace

import numpy as np
import pyopencl as cl

from sunlit.compiler import ir, language, types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_native
from sunlit.devices import open_device
from sunlit.devices.opencl_runtime import flatten

_numbers = itertools.count()


def define(source, **names):
    """The globals of a module with this source, which sees the language and `names`."""
    file = f"<generated {next(_numbers)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    scope = vars(language) | names | {"__name__": __name__}
    exec(compile(source, file, "exec"), scope)
    return scope


def callees(function):
    """The names of all that a translated kernel calls, directly or not."""
    found = set()
    waiting = [*function.body]
    while waiting:
        match waiting.pop():
            case ir.Call(function=callee) if callee not in found:
                found.add(callee)
                waiting += callee.body
            case ir.If(then=then, otherwise=otherwise):
                waiting += then + otherwise
            case ir.Loop(body=body) | ir.Parallel(body=body):
                waiting += body
    return {each.name for each in found}


class Backend:
    def run(self, entry, *arguments, flags=()):
        raise NotImplementedError

    def map(self, function, *arguments, flags=()):
        """Call `function` for each row of the arrays among `arguments`. The rest are shared."""
        per_row = tuple(isinstance(argument, np.ndarray) for argument in arguments)
        entry, table, hints = _mapping(function, per_row)
        count = len(arguments[per_row.index(True)])
        fields = [
            Buffer(np.array(argument, types.dtype_of(hint).base, order="C")) if varies else argument
            for argument, hint, varies in zip(arguments, hints, per_row, strict=False)
        ]
        result = types.zeros(hints[-1], count)
        self.run(entry, table(*fields, result), flags=flags)
        return result.array


@dataclass(frozen=True)
class Native(Backend):
    lanes: int | None = None

    def run(self, entry, *arguments, flags=()):
        compile_native(entry, flags, lanes=self.lanes)(*arguments)


class OpenCl(Backend):
    def __init__(self):
        self.runtime = open_device("opencl", None).runtime
        self._build = functools.cache(self.runtime.build)
        self._queue = cl.CommandQueue(self.runtime.context)

    def run(self, entry, *arguments, flags=()):
        uploaded = self.runtime.upload(*arguments)
        self.runtime.launch(self._queue, self._build(entry, frozenset(flags)), uploaded, 256)
        for host, remote in zip(flatten(*arguments), uploaded, strict=True):
            if isinstance(host, Buffer) and host.array.flags.writeable:
                cl.enqueue_copy(self._queue, host.array, remote)


@functools.cache
def _mapping(function, per_row):
    hints = list(typing.get_type_hints(function).values())
    fields = [
        f"    a{i}: Buffer[T{i}]" if varies else f"    a{i}: T{i}"
        for i, varies in enumerate((*per_row, True))
    ]
    values = [f"x.a{i}[i]" if varies else f"x.a{i}" for i, varies in enumerate(per_row)]
    result = f"x.a{len(per_row)}"
    source = "\n".join(
        [
            "@resources\nclass Arguments:",
            *fields,
            "@kernel\ndef entry(x: Arguments) -> None:",
            f"    for i in parallel(len({result})):",
            f"        {result}[i] = function({', '.join(values)})",
        ]
    )
    scope = define(source, function=function, **{f"T{i}": hint for i, hint in enumerate(hints)})
    return scope["entry"], scope["Arguments"], hints


def plant_bias(monkeypatch, module, name, result):
    """Make the module call a kernel that gives `result`, in which `x` is the honest one's."""
    honest = getattr(module, name)
    *parameters, _ = honest.__annotations__
    names = ", ".join(parameters)
    source = f"@kernel\ndef biased({names}):\n    x = honest({names})\n    return {result}"
    biased = define(source, honest=honest, replace=replace)["biased"]
    biased.__annotations__ = honest.__annotations__
    monkeypatch.setattr(module, name, biased)
