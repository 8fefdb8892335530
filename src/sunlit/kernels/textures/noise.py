"""Gradient noise (Perlin 2002), with pbrt's choice of gradients, so that its patterns are met."""

from sunlit.compiler.language import floor, kernel
from sunlit.kernels.maths.scalars import saturate
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4
from sunlit.kernels.recipes import recipe
from sunlit.kernels.textures.records import Textures
from sunlit.scene.patterns import Dots, Noise

PERMUTATION = (
    151, 160, 137, 91, 90, 15, 131, 13, 201, 95, 96, 53, 194, 233, 7, 225,
    140, 36, 103, 30, 69, 142, 8, 99, 37, 240, 21, 10, 23, 190, 6, 148,
    247, 120, 234, 75, 0, 26, 197, 62, 94, 252, 219, 203, 117, 35, 11, 32,
    57, 177, 33, 88, 237, 149, 56, 87, 174, 20, 125, 136, 171, 168, 68, 175,
    74, 165, 71, 134, 139, 48, 27, 166, 77, 146, 158, 231, 83, 111, 229, 122,
    60, 211, 133, 230, 220, 105, 92, 41, 55, 46, 245, 40, 244, 102, 143, 54,
    65, 25, 63, 161, 1, 216, 80, 73, 209, 76, 132, 187, 208, 89, 18, 169,
    200, 196, 135, 130, 116, 188, 159, 86, 164, 100, 109, 198, 173, 186, 3, 64,
    52, 217, 226, 250, 124, 123, 5, 202, 38, 147, 118, 126, 255, 82, 85, 212,
    207, 206, 59, 227, 47, 16, 58, 17, 182, 189, 28, 42, 223, 183, 170, 213,
    119, 248, 152, 2, 44, 154, 163, 70, 221, 153, 101, 155, 167, 43, 172, 9,
    129, 22, 39, 253, 19, 98, 108, 110, 79, 113, 224, 232, 178, 185, 112, 104,
    218, 246, 97, 228, 251, 34, 242, 193, 238, 210, 144, 12, 191, 179, 162, 241,
    81, 51, 145, 235, 249, 14, 239, 107, 49, 192, 214, 31, 181, 199, 106, 157,
    184, 84, 204, 176, 115, 121, 50, 45, 127, 4, 150, 254, 138, 236, 205, 93,
    222, 114, 67, 29, 24, 72, 243, 141, 128, 195, 78, 66, 215, 61, 156, 180,
)  # fmt: skip
"""Ken Perlin's, as listed in pbrt-v4's `util/noise.cpp`."""

_LACUNARITY = 1.99  # Not quite 2, lest all octaves be zero at the same points.
_DOT_RADIUS = 0.35


@recipe(Noise)
def fractal_noise(
    textures: Textures, low: Vec4, high: Vec4, size: float, octaves: float, roughness: float,
    turbulent: bool, coordinates: Vec3,
) -> Vec4:  # fmt: skip
    point = coordinates / size
    strength = 1.0
    total = 0.0
    while octaves > 0.0:
        value = perlin(textures, point)
        total += saturate(octaves) * strength * (abs(value) if turbulent else value)
        point *= _LACUNARITY
        strength *= roughness
        octaves -= 1.0
    return low + (high - low) * (total if turbulent else 0.5 + 0.5 * total)


@recipe(Dots)
def dots(textures: Textures, inside: Vec4, outside: Vec4, coordinates: Vec3) -> Vec4:
    """Three readings of noise say if a cell has a dot, and how far it is moved in u and in v."""
    cell = Vec3(floor(coordinates.x + 0.5), floor(coordinates.y + 0.5), 0.5)
    if perlin(textures, cell + Vec3(0.5, 0.5, 0.0)) <= 0.0:
        return outside
    shift_u = perlin(textures, cell + Vec3(1.5, 2.8, 0.0))
    shift_v = perlin(textures, cell + Vec3(4.5, 9.8, 0.0))
    apart = coordinates - cell - Vec3(shift_u, shift_v, 0.0) * (0.5 - _DOT_RADIUS)
    return inside if apart.x**2 + apart.y**2 < _DOT_RADIUS * _DOT_RADIUS else outside


@kernel
def perlin(textures: Textures, point: Vec3) -> float:
    """From about -1 to 1, and 0 at whole coordinates."""
    cell = Vec3(floor(point.x), floor(point.y), floor(point.z))
    total = 0.0
    for corner in range(8):
        place = cell + Vec3(corner & 1, corner >> 1 & 1, corner >> 2)
        code = textures.tables[int(place.x) & 255]
        code = textures.tables[code + int(place.y) & 255]
        code = textures.tables[code + int(place.z) & 255]
        offset = point - place
        total += _fade(offset.x) * _fade(offset.y) * _fade(offset.z) * _slope(code & 15, offset)
    return total


@kernel
def _fade(offset: float) -> float:
    t = saturate(1.0 - abs(offset))
    return t**3 * (10.0 + t * (6.0 * t - 15.0))


@kernel
def _slope(code: int, offset: Vec3) -> float:
    """Toward one of a cube's twelve edges. The last four codes repeat some of those."""
    pair = Vec2(offset.y, offset.z)
    if code < 4 or code >> 1 == 6:
        pair = Vec2(offset.x, offset.y)
    elif code < 8:
        pair = Vec2(offset.x, offset.z)
    return (pair.x if code & 1 == 0 else -pair.x) + (pair.y if code & 2 == 0 else -pair.y)


NOISY = fractal_noise, dots
"""They need the permutation at the start of `Textures.tables`."""
