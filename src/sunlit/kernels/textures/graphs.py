"""The interpreter."""

from dataclasses import replace

from sunlit.compiler.language import floor, kernel, local_array
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.materials.records import Binding, Input, Material
from sunlit.kernels.maths.scalars import clamp, saturate
from sunlit.kernels.maths.vectors import Vec3, Vec4, along, dot, xyz
from sunlit.kernels.textures.images import look_up
from sunlit.kernels.textures.records import Instruction, Opcode, Textures

REGISTERS = 24


@kernel
def eval_texture(textures: Textures, texture: int, point: TexturePoint) -> Vec4:
    registers = local_array(Vec4, REGISTERS)
    step = textures.code[texture]
    while step.opcode != Opcode.RETURN:
        if step.opcode == Opcode.IMAGE:
            value = look_up(textures, textures.lookups[step.a], point)
        elif step.opcode < Opcode.MIX:
            value = _generate(step, point)
        else:
            value = _combine(step, registers[step.a], registers[step.b], registers[step.c])
        registers[step.target] = value
        texture += 1
        step = textures.code[texture]
    return registers[step.a]


@kernel
def _generate(step: Instruction, point: TexturePoint) -> Vec4:
    if step.opcode == Opcode.CHECKER:
        cell = along(xyz(step.value), point.position, step.value.w)
        half = 0.5 * (floor(cell.x) + floor(cell.y) + floor(cell.z))
        return _grey(2.0 * (half - floor(half)))
    return point.color if step.opcode == Opcode.VERTEX_COLOR else step.value


@kernel
def _combine(step: Instruction, a: Vec4, b: Vec4, c: Vec4) -> Vec4:
    if step.opcode == Opcode.MIX:
        return a * (1.0 - c) + b * c
    if step.opcode == Opcode.MULTIPLY:
        return a * b
    if step.opcode == Opcode.RAMP:
        a = (a - step.value.x) * step.value.y + step.value.z
        return Vec4(saturate(a.x), saturate(a.y), saturate(a.z), saturate(a.w))
    return _grey(dot(xyz(a), xyz(step.value)) + a.w * step.value.w)


@kernel
def _grey(x: float) -> Vec4:
    return Vec4(x, x, x, x)


@kernel
def with_input(m: Material, binding: Binding, value: Vec4) -> Material:
    """Set one input, within its range. A number takes the red channel."""
    which = binding.input
    low = binding.low
    high = binding.high
    x = clamp(value.x, low, high)
    rgb = Vec3(x, clamp(value.y, low, high), clamp(value.z, low, high))
    return replace(
        m,
        color=rgb if which == Input.COLOR else m.color,
        metallic=x if which == Input.METALLIC else m.metallic,
        roughness=x if which == Input.ROUGHNESS else m.roughness,
        anisotropy=x if which == Input.ANISOTROPY else m.anisotropy,
        specular=x if which == Input.SPECULAR else m.specular,
        specular_tint=x if which == Input.SPECULAR_TINT else m.specular_tint,
        clearcoat=x if which == Input.CLEARCOAT else m.clearcoat,
        clearcoat_roughness=x if which == Input.CLEARCOAT_ROUGHNESS else m.clearcoat_roughness,
        sheen=x if which == Input.SHEEN else m.sheen,
        sheen_tint=x if which == Input.SHEEN_TINT else m.sheen_tint,
        ior=x if which == Input.IOR else m.ior,
        transmission=x if which == Input.TRANSMISSION else m.transmission,
        diffuse=x if which == Input.DIFFUSE else m.diffuse,
        mirror=x if which == Input.MIRROR else m.mirror,
        exponent=x if which == Input.EXPONENT else m.exponent,
        eta=rgb if which == Input.ETA else m.eta,
        k=rgb if which == Input.K else m.k,
        specular_color=rgb if which == Input.SPECULAR_COLOR else m.specular_color,
        sheen_color=rgb if which == Input.SHEEN_COLOR else m.sheen_color,
        normal_map=rgb if which == Input.NORMAL_MAP else m.normal_map,
        clearcoat_normal_map=rgb if which == Input.CLEARCOAT_NORMAL_MAP else m.clearcoat_normal_map,
    )
