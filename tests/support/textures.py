"""Evaluating the textures that are compiled only on demand, all with one kernel."""

import numpy as np

from sunlit.compiler.language import kernel
from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.textures.noise import PERMUTATION
from sunlit.kernels.textures.records import Textures
from sunlit.pack.images import TextureBudget
from sunlit.pack.textures import DATA, TexturePacker
from sunlit.scene.patterns import Coordinates, Dots, Mapped, Noise
from sunlit.scene.textures import Absolute, Add, Checker, ImageTexture, Power
from sunlit.scene.vectors import unit_or_zero

ORIGIN = np.array([10.3, -7.1, 2.9])
UVS = np.random.default_rng(0).uniform(-2, 3, (300, 2)).astype(np.float32)
POSITIONS = np.random.default_rng(1).uniform(-6, 6, (300, 3))
NORMALS = unit_or_zero(np.random.default_rng(2).normal(size=(300, 3)))

_EVERY_KIND = [
    Add(Power(1, 1), Absolute(Noise())) + 1,
    Checker(coordinates=Coordinates("spherical")),
    Mapped(ImageTexture(np.ones((1, 1)), wrap="black"), Dots()),
]
# Perlin's gradients in pbrt's order.
_GRADIENTS = np.array([
    [1, 1, 0], [-1, 1, 0], [1, -1, 0], [-1, -1, 0], [1, 0, 1], [-1, 0, 1], [1, 0, -1], [-1, 0, -1],
    [0, 1, 1], [0, -1, 1], [0, 1, -1], [0, -1, -1], [1, 1, 0], [-1, 1, 0], [0, 1, -1], [0, -1, -1],
])  # fmt: skip


@kernel
def evaluate(textures: Textures, texture: int, point: TexturePoint) -> Vec4:
    return eval_texture(textures, texture, point)


def values_of(backend, texture, uvs=UVS, *, use=DATA):
    """RGBA at each of the `uvs`, with the `POSITIONS` and the `NORMALS`."""
    packer = TexturePacker(ORIGIN)
    for each in _EVERY_KIND:
        packer.add(each, DATA)
    start = packer.add(texture, use)
    points = np.zeros(len(uvs), dtype_of(TexturePoint))
    points["first"]["uv"] = uvs
    points["position"] = POSITIONS - ORIGIN
    points["normal"] = NORMALS
    textures = packer.finish(TextureBudget())[0]
    return backend.map(evaluate, textures, start, points, flags=packer.flags())


def moved(points, matrix):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def perlin(points):
    """By nested interpolation between the corners' ramps."""
    table = np.tile(PERMUTATION, 2)
    cells, within = np.divmod(points, 1)
    corners = np.moveaxis(np.indices((2, 2, 2)), 0, -1)[..., None, :]
    x, y, z = np.moveaxis((cells.astype(int) & 255) + corners, -1, 0)
    values = np.vecdot(_GRADIENTS[table[table[table[x] + y] + z] & 15], within - corners)
    for t in within.T:
        values = values[0] + (values[1] - values[0]) * (6 * t**5 - 15 * t**4 + 10 * t**3)
    return values


def fractal(points, octaves, roughness, fold=np.positive):
    return sum(roughness**i * fold(perlin(points * 1.99**i)) for i in range(octaves))
