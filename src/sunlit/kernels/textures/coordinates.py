"""The steps that make coordinates, and that read images and cells at them."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.attributes import Mapping, TexturePoint, latitude_longitude
from sunlit.kernels.maths.frames import to_local, to_world
from sunlit.kernels.maths.scalars import TAU, atan2, safe_sqrt, saturate, with_sign_of
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4, dot, length, normalize, xyz
from sunlit.kernels.textures.images import look_up
from sunlit.kernels.textures.operations import grey, parity
from sunlit.kernels.textures.records import Coordinates, Textures, Wrap

_STILL = Vec2(0.0, 0.0)
_LEAST_DEPTH = 1e-18


@kernel
def coordinates_at(at: TexturePoint, which: int) -> Vec4:
    if which == Coordinates.POSITION:
        return _opaque(at.position)
    if which == Coordinates.NORMAL:
        return _opaque(at.normal)
    uv = at.second.uv if which == Coordinates.SECOND_UV else at.first.uv
    return Vec4(uv.x, uv.y, 0.0, 1.0)


@kernel
def own_position(textures: Textures, at: TexturePoint) -> Vec4:
    space = textures.spaces[at.space]
    return _opaque(to_world(space.inverse, at.position - space.origin))


@kernel
def own_normal(textures: Textures, at: TexturePoint) -> Vec4:
    return _opaque(normalize(to_local(textures.spaces[at.space].axes, at.normal)))


@kernel
def transformed(point: Vec3, x: Vec4, y: Vec4, z: Vec4) -> Vec4:
    """By the rows of a matrix."""
    return Vec4(_affine(x, point), _affine(y, point), _affine(z, point), 1.0)


@kernel
def polar(point: Vec3, is_spherical: bool) -> Vec4:
    uv = 1.0 - latitude_longitude(point)
    if is_spherical:
        return Vec4(uv.x, uv.y, length(point), 1.0)
    return Vec4(uv.x, point.y, length(Vec3(point.x, 0.0, point.z)), 1.0)


@kernel
def perspective(point: Vec3) -> Vec4:
    scale = with_sign_of(1.0 / max(abs(point.z), _LEAST_DEPTH), point.z)
    return Vec4(point.x * scale, point.y * scale, point.z, 1.0)


@kernel
def equal_area(point: Vec3) -> Vec4:
    """Clarberg 2008."""
    octant = abs(normalize(point))
    radius = safe_sqrt((octant.x**2 + octant.y**2) / (1.0 + octant.z))
    up = radius * atan2(octant.y, octant.x) * (4.0 / TAU)
    place = Vec2(radius - up, up)
    if point.z < 0.0:
        place = 1.0 - Vec2(place.y, place.x)
    uv = 0.5 + 0.5 * Vec2(with_sign_of(place.x, point.x), with_sign_of(place.y, point.y))
    return Vec4(uv.x, uv.y, length(point), 1.0)


@kernel
def parity_at(point: Vec3, frequency: float) -> Vec4:
    return grey(parity(point * frequency))


@kernel
def read_image_at(textures: Textures, at: TexturePoint, uv: Vec2, lookup: int) -> Vec4:
    mapping = Mapping(uv, _STILL, _STILL)
    return look_up(textures, textures.lookups[lookup], replace(at, first=mapping, second=mapping))


@kernel
def within_border(textures: Textures, point: Vec3, number: int) -> Vec4:
    """What a black border leaves of a lookup, which has clamped its coordinates."""
    lookup = textures.lookups[number]
    image = textures.images[lookup.image]
    across = _within(_affine(lookup.s, point), image.width, lookup.wrap_s, lookup.is_nearest)
    down = _within(_affine(lookup.t, point), image.height, lookup.wrap_t, lookup.is_nearest)
    return grey(across * down)


@kernel
def _within(x: float, texels: int, wrap: int, is_nearest: bool) -> float:
    if wrap != Wrap.BLACK:
        return 1.0
    depth = min(x, 1.0 - x) * texels
    if is_nearest:
        return 1.0 if depth >= 0.0 else 0.0
    return saturate(depth + 0.5)


@kernel
def _affine(form: Vec4, point: Vec3) -> float:
    return dot(xyz(form), point) + form.w


@kernel
def _opaque(value: Vec3) -> Vec4:
    return Vec4(value.x, value.y, value.z, 1.0)


IN_OWN_SPACE = own_position, own_normal
"""They need the flag `OWN_SPACES`, and the objects' rows of `Textures.spaces`."""
