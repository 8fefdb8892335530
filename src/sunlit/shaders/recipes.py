"""Making a recipe of a user's function: a kernel that takes slots, and can do no harm."""

from collections.abc import Sequence
from typing import Any

from sunlit.compiler import types
from sunlit.compiler.guests import Guest
from sunlit.compiler.ir import Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import FLOAT, INT, Struct
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.textures.shaders import ShaderKernel, finite_color
from sunlit.shaders import calls, statements
from sunlit.shaders.annotations import declared_type
from sunlit.shaders.isotropy import is_isotropic
from sunlit.shaders.operators import as_vector
from sunlit.shaders.parameters import Parameter
from sunlit.shaders.reads import Reads
from sunlit.shaders.sequences import is_sequence, length_of
from sunlit.shaders.source import Source
from sunlit.shaders.stand_ins import ParameterName, StandIn
from sunlit.shaders.unit import CONTEXT, LAPS, LOBES, SITE, TEXTURES, Emitter, Unit, identifier
from sunlit.shaders.values import SCALARS, Value, lifted, name_of, type_of, vector_type
from sunlit.shading.lobes import layer
from sunlit.shading.points import point_at


def texture_kernel(
    source: Source, point: str | None, parameters: Sequence[Parameter]
) -> tuple[ShaderKernel, Reads]:
    unit = Unit(statements.translate, (TEXTURES, LAPS))
    build = Emitter(unit, source)
    at = Variable(types.resolve(TexturePoint), "the_point")
    origin = Variable(vector_type(3), "the_origin")
    uvs = Variable(vector_type(4), "the_uvs")
    slots, arguments = _arguments(build, parameters)
    if point:
        arguments[point] = build.call_kernel(point_at, at, origin, uvs)
    try:
        result = _call(build, arguments)
        color = build.call_kernel(finite_color, _as_color(build, result))
    except Rejected as reason:
        raise source.error(source.tree, reason) from None
    function = build.entry(source.tree.name, [at, *slots, origin, uvs], color)
    return ShaderKernel(function, *_findings(unit)), unit.reads


class MaterialKernel(ShaderKernel):
    """With what the packer must know of a material."""

    reads_point: bool
    has_grain: bool  # One of its own lobes may need the frame to follow the tangent.
    own_lobes: list[tuple[Guest, Guest]]
    stand_ins: list[StandIn]
    is_copy: bool  # It returns just what its one stand-in does.
    is_layered: bool


def material_kernel(
    source: Source, point: str | None, parameters: Sequence[Parameter]
) -> tuple[ShaderKernel, Reads]:
    unit = Unit(statements.translate, [*CONTEXT])
    build = Emitter(unit, source)
    slots, arguments = _arguments(build, parameters)
    unit.origins |= {value: ParameterName(name) for name, value in arguments.items()}
    if point:
        at = build.member(build.from_context(SITE), "point")
        origin = build.member(build.from_context(TEXTURES), "origin")
        arguments[point] = build.call_kernel(point_at, at, origin, lifted(0.0))
    try:
        result = _call(build, arguments)
        if type_of(result) != LOBES:
            raise Rejected(f"a material returns lobes, such as diffuse(0.5), not {name_of(result)}")
    except Rejected as reason:
        raise source.error(source.tree, reason) from None
    kernel = MaterialKernel(build.entry(source.tree.name, slots, result), *_findings(unit))
    copied = unit.origins.get(result)
    kernel.is_copy = isinstance(copied, StandIn)
    kernel.stand_ins = [copied] if isinstance(copied, StandIn) else [*unit.stand_ins]
    kernel.own_lobes = [*unit.own_lobes.values()]
    kernel.is_layered = any(key[0] is layer for key in unit.instances)
    kernel.has_grain = not all(is_isotropic(each.function) for each, _ in kernel.own_lobes)
    kernel.reads_point = bool(unit.point_fields)
    return kernel, unit.reads


def _arguments(
    build: Emitter, parameters: Sequence[Parameter]
) -> tuple[list[Variable], dict[str, Value]]:
    """Words and images arrive as their numbers."""
    slots = []
    arguments = {}
    for each in parameters:
        type_ = each.type
        is_numbered = isinstance(type_, Struct) and not type_.is_vector
        slot = Variable(INT if is_numbered else type_, identifier(each.name))
        slots.append(slot)
        arguments[each.name] = build.compute(type_, "compose", slot) if is_numbered else slot
    return slots, arguments


def _call(build: Emitter, arguments: dict[str, Value]) -> Value:
    function = build.source.function
    code = function.__code__
    positional = [arguments.pop(name) for name in code.co_varnames[: code.co_argcount]]
    result = calls.call_function(build, function, positional, arguments)
    declared = declared_type(function, "return")
    if declared and type_of(result) != declared:
        raise Rejected(f"{function.__name__} returns {name_of(result)}, and not {declared.name}")
    return result


def _as_color(build: Emitter, value: Value) -> Value:
    if type_of(value) in SCALARS:
        value = (build.converted(value, FLOAT),) * 3
    if not is_sequence(value):
        raise Rejected(f"a texture returns a number or a vector, not {name_of(value)}")
    channels = build.items(as_vector(build, value))
    rest = lifted((0.0, 1.0))[length_of(value) - 2 :]
    return build.composed(vector_type(4), [*channels, *rest])


def _findings(unit: Unit) -> tuple[Any, ...]:
    return unit.reads.digest(), unit.faults, unit.tables
