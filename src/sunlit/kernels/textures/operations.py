"""The recipes of textures, and the steps that the packer makes the other textures from."""

from sunlit.compiler.language import floor, kernel
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.maths.scalars import clamp, power, saturate
from sunlit.kernels.maths.vectors import Vec3, Vec4, along, component, xyz
from sunlit.kernels.recipes import recipe
from sunlit.kernels.textures.images import look_up
from sunlit.kernels.textures.records import Textures
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.formulas import OPERATORS
from sunlit.scene.textures import Absolute, Add, Channel, Mix, Multiply, Power, Ramp, VertexColor

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _RAISE, _ABSOLUTE = range(len(OPERATORS))


@recipe(VertexColor)
def vertex_color(at: TexturePoint) -> Vec4:
    return at.color


@recipe(Mix)
def blend(first: Vec4, second: Vec4, mask: Vec4) -> Vec4:
    return first * (1.0 - mask.x) + second * mask.x


@recipe(Multiply)
def multiply(first: Vec4, second: Vec4) -> Vec4:
    return first * second


@recipe(Add)
def add(first: Vec4, second: Vec3) -> Vec4:
    return first + Vec4(second.x, second.y, second.z, 0.0)


@recipe(Power)
def raise_to(base: Vec4, exponent: Vec3) -> Vec4:
    red = _raised(base.x, exponent.x)
    green = _raised(base.y, exponent.y)
    blue = _raised(base.z, exponent.z)
    return Vec4(red, green, blue, base.w)


@recipe(Absolute)
def absolute(source: Vec4) -> Vec4:
    return abs(source)


@recipe(Ramp)
def ramp(source: Vec4, low: Vec4, high: Vec4) -> Vec4:
    share = Vec4(saturate(source.x), saturate(source.y), saturate(source.z), saturate(source.w))
    return low * (1.0 - share) + high * share


@recipe(Channel)
def pick_channel(source: Vec4, channel: int) -> Vec4:
    return grey(source.w if channel == 3 else component(xyz(source), channel))


@kernel
def calculate(first: Vec4, second: Vec4, operator: int) -> Vec4:
    """A step of a `Formula`. Its alpha is the lesser one."""
    red = _calculated(first.x, second.x, operator)
    green = _calculated(first.y, second.y, operator)
    blue = _calculated(first.z, second.z, operator)
    return Vec4(red, green, blue, min(first.w, second.w))


@kernel
def constant(value: Vec4) -> Vec4:
    return value


@kernel
def read_image(textures: Textures, at: TexturePoint, lookup: int) -> Vec4:
    return look_up(textures, textures.lookups[lookup], at)


@kernel
def cell_parity(at: TexturePoint, phase: Vec3, frequency: float) -> Vec4:
    return grey(parity(along(phase, at.position, frequency)))


@kernel
def parity(point: Vec3) -> float:
    """0 or 1, by turns from each unit cell to the next."""
    half = 0.5 * (floor(point.x) + floor(point.y) + floor(point.z))
    return 2.0 * (half - floor(half))


@kernel
def rise(key: float, end: float, rate: float) -> Vec4:
    """From 0, at this `rate`, to 1 from `end` on."""
    return grey(saturate((key - end) * rate + 1.0))


@kernel
def grey(x: float) -> Vec4:
    return Vec4(x, x, x, x)


@kernel
def scene_position(textures: Textures, at: TexturePoint) -> Vec3:
    return textures.origin + at.position


@kernel
def _calculated(a: float, b: float, operator: int) -> float:
    """It is always finite: 0 where Python would raise an error or give a complex number."""
    result = abs(a)
    if operator == _ADD:
        result = a + b
    elif operator == _SUBTRACT:
        result = a - b
    elif operator == _MULTIPLY:
        result = a * b
    elif operator == _DIVIDE:
        result = a / b if b != 0.0 else 0.0
    elif operator == _RAISE:
        result = _signed_power(a, b)
    return clamp(result, -MAX_RADIANCE, MAX_RADIANCE)


@kernel
def _signed_power(base: float, exponent: float) -> float:
    if base == 0.0 or (base < 0.0 and exponent != floor(exponent)):
        return 1.0 if exponent == 0.0 else 0.0
    size = power(abs(base), exponent)
    is_odd = 0.5 * exponent != floor(0.5 * exponent)
    return -size if base < 0.0 and is_odd else size


@kernel
def _raised(base: float, exponent: float) -> float:
    if base <= 0.0 and exponent != 0.0:
        return 0.0 if exponent > 0.0 else MAX_RADIANCE
    return min(power(abs(base), exponent), MAX_RADIANCE)


BASIC = constant, read_image, vertex_color, cell_parity, blend, multiply, ramp, rise, pick_channel
"""Compiled wherever there is a texture, so that no graph of them costs a compile of its own."""
