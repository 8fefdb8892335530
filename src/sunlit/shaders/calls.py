"""Calls of helpers, of other shaders, and of Sunlit's own kernels."""

import functools
import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any

import sunlit.shading as shading
from sunlit.compiler import types
from sunlit.compiler.ir import Constant, Variable
from sunlit.compiler.language import ROLE, Vector
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import FLOAT, INT, Struct
from sunlit.errors import ShaderError
from sunlit.scene.inputs import Declared
from sunlit.scene.materials import Material
from sunlit.shaders.annotations import declared_type
from sunlit.shaders.builtins import INTRINSICS, SYNONYMS, WHOLE
from sunlit.shaders.operators import on_each_field
from sunlit.shaders.own_lobes import make_lobe
from sunlit.shaders.sequences import elements_of, is_sequence
from sunlit.shaders.source import SCOPE, Source, is_installed, is_ours, package_of
from sunlit.shaders.stand_ins import call_material
from sunlit.shaders.unit import CONTEXT, Emitter, imported
from sunlit.shaders.values import Table, Value, is_known, lifted, name_of, type_of
from sunlit.shading.images import Picture
from sunlit.shading.maths import ELEMENTWISE

MAX_DEPTH = 24

Named = Mapping[str, Value]


def call(build: Emitter, callee: Value, positional: Sequence[Value], named: Named) -> Value:
    if type_of(callee) == types.resolve(Picture):
        return call(build, shading.look_up, [callee, *positional], named)
    if not callable(callee) or not isinstance(callee, Hashable):
        build.operand(callee)
        raise Rejected(f"{name_of(callee)} cannot be called")
    if callee in INTRINSICS:
        _bind(callee, inspect.signature(INTRINSICS[callee]), [build, *positional], named)
        return INTRINSICS[callee](build, *positional, **named)
    if callee is shading.lobe:
        _bind(callee, inspect.signature(callee), positional, named)
        return make_lobe(call, build, *positional, **named)
    if callee in WHOLE:
        result = call(build, WHOLE[callee], positional, named)
        is_whole = type_of(result) == FLOAT and len(positional) + len(named) == 1
        return build.convert(result, INT) if is_whole else result
    callee = SYNONYMS.get(callee, callee)
    if isinstance(callee, type) and issubclass(callee, Declared):
        return _call_kind(build, callee, positional, named)
    if getattr(callee, ROLE, None) == "struct":
        return _construct(build, callee, positional, named)
    if getattr(callee, ROLE, None) == "kernel" and is_ours(callee):
        return _call_kernel(build, callee, positional, named)
    if isinstance(callee, FunctionType) and package_of(callee) not in ("numpy", "random"):
        return call_function(build, callee, positional, named)
    name = getattr(callee, "__name__", name_of(callee))
    if callee in (range, enumerate, zip, reversed):
        raise Rejected(f"{name} goes only in the head of a loop, and with no keywords")
    if isinstance(callee, MethodType) and package_of(callee) not in ("numpy", "random"):
        raise Rejected(f"a shader cannot call the method {name}; make a plain function of it")
    raise Rejected(f"a shader cannot call {name}; sunlit.shading has what it can")


def call_function(
    build: Emitter, function: FunctionType, positional: Sequence[Value], named: Named
) -> Value:
    """A function is translated anew for each set of argument types."""
    signature = inspect.signature(function, follow_wrapped=False)
    given = _bind(function, signature, positional, named)
    arguments = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            raise Rejected(f"{function.__name__} takes **{name}, which a shader cannot pass")
        if name in given or parameter.kind is parameter.VAR_POSITIONAL:
            arguments[name] = given.get(name, ())
        else:
            fetch = functools.partial(_default, function, name)
            arguments[name] = lifted(build.read(f"{function.__name__}({name}=)", fetch))
    if hasattr(function, ELEMENTWISE):

        def on_numbers(*numbers: Value) -> Value:
            return _instantiate(build, function, dict(zip(arguments, numbers, strict=True)))

        return on_each_field(build, on_numbers, *arguments.values())
    return _instantiate(build, function, arguments)


def _default(function: FunctionType, name: str) -> Any:
    return inspect.signature(function, follow_wrapped=False).parameters[name].default


def _instantiate(build: Emitter, function: FunctionType, given: Named) -> Value:
    unit = build.unit
    arguments = {name: _passed(build, function, name, value) for name, value in given.items()}
    unit.kept.append(arguments)
    key = function, *(_likeness(build, each) for each in arguments.values())
    if function in unit.active:
        raise Rejected(f"{function.__name__} calls itself, and a shader cannot; use a loop")
    if len(unit.active) > MAX_DEPTH:
        raise Rejected(f"calls are nested past the limit of {MAX_DEPTH}")
    if key not in unit.instances:
        unit.active.append(function)
        try:
            unit.instances[key] = unit.translate(unit, Source(function, build.source), arguments)
        except ShaderError as error:
            if len(unit.active) == 1 or not _is_in_library(error, function):
                raise
            reason = str(error).splitlines()[0].removeprefix(f"{error.file}:{error.line}: ")
            is_inner = is_ours(build.source.function)
            raise Rejected(reason if is_inner else f"{function.__name__}: {reason}") from None
        finally:
            unit.active.pop()
    instance = unit.instances[key]
    build.laps += instance.laps
    build.grow(instance.size)
    variables = [each for each in arguments.values() if isinstance(each, Variable)]
    result = build.call(instance.function, variables)
    if isinstance(result, Variable):
        unit.origins[result] = instance.origin
    return result


def _is_in_library(error: ShaderError, function: FunctionType) -> bool:
    """A mistake in the use of such a function is shown at the user's call."""
    file = function.__code__.co_filename
    return error.file == file and (is_ours(function) or is_installed(file))


def _passed(build: Emitter, function: FunctionType, name: str, value: Value) -> Value:
    """A variable, or something known ahead that the function is made for."""
    if value is not None and (declared := declared_type(function, name)):
        try:
            return build.known(value, declared) or build.converted(value, declared)
        except Rejected as reason:
            if is_ours(function) or hasattr(function, SCOPE):
                raise Rejected(f"{function.__name__}, for {name}: {reason}") from None
    if isinstance(value, Table) and not is_known(value):
        value = elements_of(build, value)
    return value if is_known(value) else build.operand(value)


def _likeness(build: Emitter, value: Value) -> object:
    """Arguments that are alike share a translation."""
    if isinstance(value, Variable):
        return value.type, build.unit.origins.get(value)
    return repr(value) if isinstance(value, Constant | Vector | str) else id(value)


def _call_kind(
    build: Emitter, kind: type[Declared], positional: Sequence[Value], named: Named
) -> Value:
    function = getattr(getattr(kind, "shader", None), "function", None)
    if function is None and issubclass(kind, Material):
        return call_material(build, kind, positional, named)
    if function is None:
        raise Rejected(f"a shader cannot make {kind.__name__}; pass one in as a parameter")
    return call_function(build, function, positional, named)


def _construct(build: Emitter, cls: Any, positional: Sequence[Value], named: Named) -> Value:
    struct = types.resolve(cls)
    assert isinstance(struct, Struct)
    if struct.is_vector and not named:
        parts = (elements_of(build, x) if is_sequence(x) else (x,) for x in positional)
        positional = [number for part in parts for number in part]
        if known := build.known(positional[0] if len(positional) == 1 else (*positional,), struct):
            return known
        if len(positional) == 1:
            return build.converted(positional[0], struct)
        if len(positional) != len(struct.fields):
            count = len(struct.fields)
            raise Rejected(f"a {struct.name} takes 1 or {count} numbers, not {len(positional)}")
    fields = _bind(cls, inspect.signature(cls), positional, named)
    return build.composed(struct, [*fields.values()])


def _call_kernel(
    build: Emitter, kernel: Callable[..., Any], positional: Sequence[Value], named: Named
) -> Value:
    names = [each.name for each in imported(kernel).parameters if each.type not in CONTEXT]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    values = _bind(kernel, signature, positional, named).values()
    if hasattr(kernel, ELEMENTWISE):
        return on_each_field(build, functools.partial(build.call_kernel, kernel), *values)
    return build.call_kernel(kernel, *values)


def _bind(
    callee: Any, signature: inspect.Signature, positional: Sequence[Value], named: Named
) -> dict[str, Value]:
    try:
        return signature.bind(*positional, **named).arguments
    except TypeError as error:
        raise Rejected(f"{callee.__name__}: {error}") from None
