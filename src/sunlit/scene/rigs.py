"""Named ways to light a subject. They suit a view from the front, as the framed camera has."""

import functools
from typing import NamedTuple

import numpy as np

from sunlit.scene.checks import Triple
from sunlit.scene.lights import Environment
from sunlit.scene.textures import ImageTexture


class _SoftBox(NamedTuple):
    direction: Triple
    radius: float  # In degrees.
    radiance: Triple
    feather: float = 4  # The width of its edge, in degrees.


class _Rig(NamedTuple):
    """A grey room, with soft boxes in it."""

    walls: float
    rise: float  # How much brighter the ceiling is than the walls, and they than the floor.
    boxes: tuple[_SoftBox, ...]


RIGS = {
    "studio": _Rig(0.36, 0.14, (
        _SoftBox((-0.5, 0.75, 0.55), 20, (5.6, 5.4, 5.1)),
        _SoftBox((0.85, 0.45, 0.35), 22, (1.1, 1.2, 1.35)),
        _SoftBox((0.2, 0.7, -0.75), 15, (3.0, 3.0, 3.0)),
    )),
    "soft": _Rig(0.7, 0.15, (_SoftBox((-0.25, 0.75, 0.65), 42, (0.6, 0.6, 0.6), 40),)),
    "product": _Rig(0.3, 0.05, (
        _SoftBox((-0.8, 0.45, 0.55), 24, (3.4, 3.4, 3.4), 8),
        _SoftBox((0.95, 0.25, 0.15), 20, (2.2, 2.2, 2.2), 8),
        _SoftBox((0.0, 1.0, -0.2), 28, (2.0, 2.0, 2.0), 12),
    )),
    "dramatic": _Rig(0.025, 0.01, (
        _SoftBox((-0.75, 0.6, 0.35), 9, (46.0, 43.0, 38.0)),
        _SoftBox((0.45, 0.3, -0.9), 10, (15.0, 18.0, 24.0)),
    )),
    "sunny": _Rig(0.27, 0.07, (
        _SoftBox((-0.5, 0.75, 0.55), 3, (270.0, 255.0, 225.0), 2),
        _SoftBox((0.0, 1.0, 0.0), 80, (0.0, 0.04, 0.13), 40),
    )),
}  # fmt: skip


def rig(name: str) -> Environment:
    """The one for "auto" is the studio."""
    return _built("studio" if name == "auto" else name)


@functools.cache
def _built(name: str) -> Environment:
    room = RIGS[name]
    polar, turn = np.pi * (np.mgrid[:128, :256] + 0.5) / 128
    toward = np.dstack([np.sin(polar) * np.sin(turn), np.cos(polar), -np.sin(polar) * np.cos(turn)])
    radiance = np.repeat(room.walls + room.rise * toward[..., 1:2], 3, axis=2)
    for box in room.boxes:
        cosine = toward @ box.direction / np.linalg.norm(box.direction)
        angle = np.degrees(np.arccos(np.clip(cosine, -1, 1)))
        cover = np.clip((box.radius - angle) / box.feather + 0.5, 0, 1)
        radiance += cover[..., None] * box.radiance
    return Environment(ImageTexture(radiance))
