"""Evaluating the textures that are compiled only on demand, all with one kernel."""

import numpy as np

from sunlit.compiler.language import kernel
from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.textures.records import Textures
from sunlit.pack.images import TextureBudget
from sunlit.pack.textures import DATA, TexturePacker
from sunlit.scene.textures import Add, Power

ORIGIN = np.array([10.3, -7.1, 2.9])
UVS = np.random.default_rng(0).uniform(-2, 3, (300, 2)).astype(np.float32)

EVERY_KIND = [Add(1, 1), Power(1, 1)]


@kernel
def evaluate(textures: Textures, texture: int, point: TexturePoint) -> Vec4:
    return eval_texture(textures, texture, point)


def values_of(backend, texture, uvs=UVS, *, use=DATA):
    """RGBA at each of the points."""
    packer = TexturePacker(ORIGIN)
    for each in EVERY_KIND:
        packer.add(each, DATA)
    start = packer.add(texture, use)
    points = np.zeros(len(uvs), dtype_of(TexturePoint))
    points["first"]["uv"] = uvs
    textures = packer.finish(TextureBudget())[0]
    return backend.map(evaluate, textures, start, points, flags=packer.flags())
