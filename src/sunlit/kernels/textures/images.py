"""Reading images, which stay at their own bit depth."""

from sunlit.compiler.language import (
    Buffer,
    float_bits,
    float_from_bits,
    floor,
    kernel,
    struct,
    uint,
)
from sunlit.kernels.geometry.attributes import Mapping, TexturePoint
from sunlit.kernels.maths.scalars import NONE, clamp, power, ratio, safe_sqrt, saturate
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4, dot, xyz
from sunlit.kernels.textures.footprints import texels_across
from sunlit.kernels.textures.pages import PAGED, paged_texel
from sunlit.kernels.textures.records import (
    Coordinates,
    Image,
    Lookup,
    Quad,
    Storage,
    Textures,
    Wrap,
)

UDIM_COLUMNS = 10

_EXPONENT_SHIFT = (127 - 15) << 23  # From the bias of a half to that of a float.
_NOTHING = Vec4(0.0, 0.0, 0.0, 0.0)


@struct
class Patch:
    """Four neighbouring texels."""

    top_left: Vec4
    top_right: Vec4
    bottom_left: Vec4
    bottom_right: Vec4


@kernel
def look_up(textures: Textures, lookup: Lookup, point: TexturePoint) -> Vec4:
    mapping = point.second if lookup.coordinates == Coordinates.SECOND_UV else point.first
    source = Vec3(mapping.uv.x, mapping.uv.y, 0.0)
    if lookup.coordinates == Coordinates.POSITION:
        source = point.position
    s = dot(xyz(lookup.s), source) + lookup.s.w
    t = dot(xyz(lookup.t), source) + lookup.t.w
    index = lookup.image
    if lookup.tiles > 0:
        column = floor(s)
        row = floor(1.0 - t)
        if not (0.0 <= column < UDIM_COLUMNS and 0.0 <= row * UDIM_COLUMNS < lookup.tiles):
            return _NOTHING
        index = textures.tables[index + int(row) * UDIM_COLUMNS + int(column)]
        s = s - column
        t = t + row
        if index == NONE:
            return _NOTHING
    image = textures.images[index]
    if lookup.is_filtered:
        image = textures.images[index + _level(image, lookup, mapping)]
    x = _fold(s, lookup.wrap_s) * image.width
    y = _fold(t, lookup.wrap_t) * image.height
    if lookup.is_nearest:
        x = min(floor(x), image.width - 1)
        y = min(floor(y), image.height - 1)
    else:
        x = x - 0.5
        y = y - 0.5
    repeats_x = lookup.wrap_s == Wrap.REPEAT
    repeats_y = lookup.wrap_t == Wrap.REPEAT
    left = int(floor(x))
    top = int(floor(y))
    if lookup.is_nearest:
        return texel(textures, image, left, top)
    patch = patch_at(textures, image, left, top, repeats_x, repeats_y)
    return blend(patch, Vec2(x - left, y - top))


@kernel
def read_cell(textures: Textures, at: TexturePoint, lookup: int, first: int, count: int) -> Vec4:
    """Places are relative to the cell, so they are as precise in a vast atlas as in a small one."""
    cell = textures.cells[first + int(clamp(at.second.uv.x, 0.0, count - 1.0))]
    image = textures.images[textures.lookups[lookup].image]
    x = saturate(at.first.uv.x) * cell.width - 0.5
    y = saturate(at.first.uv.y) * cell.height - 0.5
    left = int(floor(x))
    top = int(floor(y))
    patch = patch_at(textures, image, cell.left + left, cell.top + top, False, False)
    return blend(patch, Vec2(x - left, y - top))


@kernel
def patch_at(
    textures: Textures, image: Image, left: int, top: int, repeats_x: bool, repeats_y: bool
) -> Patch:
    """The patch may hang over each edge of the image by one texel."""
    a = _NOTHING
    b = _NOTHING
    c = _NOTHING
    d = _NOTHING
    for corner in range(4):
        x = _address(left + (corner & 1), image.width, repeats_x)
        y = _address(top + (corner >> 1), image.height, repeats_y)
        a = b
        b = c
        c = d
        d = texel(textures, image, x, y)
    return Patch(a, b, c, d)


@kernel
def blend(patch: Patch, place: Vec2) -> Vec4:
    top = patch.top_left * (1.0 - place.x) + patch.top_right * place.x
    bottom = patch.bottom_left * (1.0 - place.x) + patch.bottom_right * place.x
    return top * (1.0 - place.y) + bottom * place.y


@kernel
def texel(textures: Textures, image: Image, x: int, y: int) -> Vec4:
    """Linear RGBA."""
    if PAGED and image.start < 0:
        value = _from_quad(paged_texel(textures.pages, image, x, y), image.storage)
    else:
        value = _resident_texel(textures.texels, image, x, y)
    if image.channels == 1:
        value = Vec4(value.x, value.x, value.x, 1.0)
    if image.is_srgb:
        return Vec4(_decode_srgb(value.x), _decode_srgb(value.y), _decode_srgb(value.z), value.w)
    return value


@kernel
def _resident_texel(texels: Buffer[uint], image: Image, x: int, y: int) -> Vec4:
    first = (y * image.width + x) * image.channels
    if image.storage == Storage.BYTE:
        value = _from_bytes(texels[image.start + (first >> 2)] >> 8 * (first & 3))
    elif image.storage == Storage.FLOAT:
        at = image.start + first
        value = _from_floats(Quad(texels[at], texels[at + 1], texels[at + 2], texels[at + 3]))
    else:
        at = image.start + (first >> 1)
        value = _from_shorts(texels[at] >> 16 * (first & 1), texels[at + 1], image.storage)
    return value


@kernel
def _from_quad(quad: Quad, storage: int) -> Vec4:
    if storage == Storage.BYTE:
        return _from_bytes(quad.a)
    if storage == Storage.FLOAT:
        return _from_floats(quad)
    return _from_shorts(quad.a, quad.b, storage)


@kernel
def _from_bytes(word: uint) -> Vec4:
    value = Vec4(int(word & 255), int(word >> 8 & 255), int(word >> 16 & 255), int(word >> 24))
    return value * (1 / 255)


@kernel
def _from_shorts(low: uint, high: uint, storage: int) -> Vec4:
    is_half = storage == Storage.HALF
    red = _widen(low & 0xFFFF, is_half)
    green = _widen(low >> 16, is_half)
    return Vec4(red, green, _widen(high & 0xFFFF, is_half), _widen(high >> 16, is_half))


@kernel
def _from_floats(quad: Quad) -> Vec4:
    red = float_from_bits(quad.a)
    green = float_from_bits(quad.b)
    return Vec4(red, green, float_from_bits(quad.c), float_from_bits(quad.d))


@kernel
def _level(image: Image, lookup: Lookup, mapping: Mapping) -> int:
    """By the footprint's narrowest width, so that no direction is blurred."""
    s = Vec2(lookup.s.x, lookup.s.y) * image.width
    t = Vec2(lookup.t.x, lookup.t.y) * image.height
    a = s * mapping.across
    b = t * mapping.across
    c = s * mapping.along
    d = t * mapping.along
    across = Vec2(a.x + a.y, b.x + b.y)
    along = Vec2(c.x + c.y, d.x + d.y)
    area = abs(across.x * along.y - across.y * along.x)
    width = ratio(area, safe_sqrt(across.x**2 + across.y**2 + along.x**2 + along.y**2))
    exponent = int(float_bits(max(1.0, width / texels_across())) >> 23) - 127
    return min(exponent, image.coarser_levels)


@kernel
def _fold(x: float, wrap: int) -> float:
    if wrap == Wrap.REPEAT:
        x -= floor(x)
    if wrap == Wrap.MIRROR:
        x = abs(x - 2.0 * floor(0.5 * x + 0.5))
    return saturate(x)


@kernel
def _address(index: int, size: int, repeats: bool) -> int:
    if index < 0:
        return size - 1 if repeats else 0
    if index >= size:
        return 0 if repeats else size - 1
    return index


@kernel
def _widen(bits: uint, is_half: bool) -> float:
    if not is_half:
        return int(bits) * (1 / 65535)
    magnitude = bits & 0x7FFF
    value = float_from_bits((magnitude << 13) + _EXPONENT_SHIFT)
    if magnitude < 0x400:
        value = int(magnitude) * (1 / 16777216)
    return value if bits == magnitude else -value


@kernel
def _decode_srgb(x: float) -> float:
    return x * (1 / 12.92) if x <= 0.04045 else power((x + 0.055) * (1 / 1.055), 2.4)
