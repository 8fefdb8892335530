"""Evaluating a texture at given points, for the host."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.textures.records import Textures


@resources
class Baking:
    texture: int
    points: Buffer[TexturePoint]
    values: Buffer[Vec4]


@kernel
def bake_texture(textures: Textures, baking: Baking) -> None:
    for index in parallel(len(baking.points)):
        baking.values[index] = eval_texture(textures, baking.texture, baking.points[index])
