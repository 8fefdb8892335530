"""The table of materials, with the textures that they, the lights and the environment read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Flag
from sunlit.kernels.materials.records import Materials
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.textures.records import Textures
from sunlit.pack.environment import (
    Panorama,
    environment_texture,
    finish_environment,
    request_environment,
)
from sunlit.pack.images import ImageStore, TextureBudget
from sunlit.pack.materials import pack_materials
from sunlit.pack.roster import Roster
from sunlit.pack.textures import BY_DIRECTION, DATA, RADIANCE, TexturePacker
from sunlit.scene.lights import Environment, Lamp, Light
from sunlit.scene.materials import Material
from sunlit.scene.memo import Memo
from sunlit.scene.textures import NumberInput, Texture


@dataclass(frozen=True, eq=False)
class Looks:
    """`patterns` has the texture of each lamp that has one.

    `glows` has, by object, those of an area light's radiance, coat and beam, if it has any.
    """

    materials: Materials
    textures: Textures
    flags: set[Flag]
    patterns: dict[Light, int]
    glows: dict[int, tuple[int, int, int]]
    panorama: Panorama | None
    packer: TexturePacker

    @property
    def origin(self) -> NDArray[np.float64]:
        return self.packer.origin

    def bake(self, texture: int, points: NDArray[Any]) -> NDArray[np.float32]:
        return self.packer.bake(self.textures, texture, points)


class _Glow(NamedTuple):
    radiance: Texture | None
    coat: NumberInput
    beam: Texture | None
    opacity: NumberInput


def pack_looks(
    roster: Roster, lights: Sequence[Light], environment: Environment | None,
    origin: NDArray[np.float64], budget: TextureBudget, files: object, memo: Memo,
) -> Looks:  # fmt: skip
    """`files` differs from the last update's if an image file does."""
    lamps = [each for each in lights if isinstance(each, Lamp) and each.pattern]
    glows = {}
    for index, light in roster.glows.items():
        radiance = light.radiance if isinstance(light.radiance, Texture) else None
        if radiance or light.coat != 0 or light.beam:
            opacity = roster.objects[index].material.total_opacity()
            glows[index] = _Glow(radiance, light.coat, light.beam, opacity)
    sky = environment and environment_texture(environment)
    return memo.revise(_pack, roster.materials, lamps, glows, sky, origin, budget, files, memo=memo)


def _pack(
    earlier: Looks | None, materials: Sequence[Material], lamps: Sequence[Lamp],
    glows: Mapping[int, _Glow], sky: Texture | None, origin: NDArray[np.float64],
    budget: TextureBudget, _files: object, *, memo: Memo,
) -> Looks:  # fmt: skip
    packer = TexturePacker(origin)
    packer.images = ImageStore(earlier.packer.images if earlier else None)
    table, flags = pack_materials(materials, packer)
    patterns: dict[Light, int] = {
        each: packer.add(pattern, BY_DIRECTION)
        for each in lamps
        if (pattern := each.mapped_pattern())
    }
    numbers = {index: _request(each, packer) for index, each in glows.items()}
    requested = sky and request_environment(sky, packer)
    textures, rows = packer.finish(budget)
    panorama = None
    if sky and requested:
        panorama, textures = finish_environment(sky, requested, packer, textures, rows, memo)
    return Looks(table, textures, flags | packer.flags(), patterns, numbers, panorama, packer)


IMAGE_STAGE = _pack
"""The stage whose last result holds the images that have been read."""


def _request(glow: _Glow, packer: TexturePacker) -> tuple[int, int, int]:
    radiance = packer.add(glow.radiance, RADIANCE, glow.opacity) if glow.radiance else NONE
    coat = NONE if glow.coat == 0 else packer.add(glow.coat, DATA)
    return radiance, coat, packer.add(glow.beam, BY_DIRECTION) if glow.beam else NONE
