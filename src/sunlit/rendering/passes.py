"""Data passes: further, cheap renders that report on the first surface instead of lighting it."""

import functools
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.transport.view import Quantity, View
from sunlit.pack.filters import pack_filter
from sunlit.pack.view import through_pixel_centres
from sunlit.pack.world import PackedScene
from sunlit.scene import checks
from sunlit.scene.camera import Camera, GaussianFilter, LanczosFilter, MitchellFilter
from sunlit.scene.vectors import unit_or_zero

_OF_A_STILL = ("depth", "position", "id.object", "id.material", "normal", "albedo")
_OF_A_PAIR = ("flow", "flow.valid")

NAMES = (*_OF_A_STILL, "mask", *_OF_A_PAIR)
SPACES = ("world", "camera")

_GROUPS = {"id": ("id.object", "id.material"), "flow": _OF_A_PAIR, "all": _OF_A_STILL}
_CHANNELS = {"depth": "Z", "position": "XYZ", "normal": "XYZ", "albedo": "RGB", "flow": "XY"}
_MAX_SAMPLES = 16

Probe: TypeAlias = Callable[[Quantity], NDArray[np.float32]]
"""Gives a quantity at each pixel's centre."""


def pass_names(wanted: str | Collection[str]) -> list[str]:
    words = [word.strip() for word in wanted.split(",")] if isinstance(wanted, str) else wanted
    checked = checks.each(checks.one_of([*dict.fromkeys([*NAMES, *_GROUPS])]))("passes", words)
    return [name for name in NAMES if any(name in _GROUPS.get(word, [word]) for word in checked)]


def wants_flow(names: Collection[str]) -> bool:
    return any(name in _OF_A_PAIR for name in names)


def render_passes(
    names: Collection[str],
    packed: PackedScene,
    camera: Camera,
    view: View,
    spp: int,
    expose: Callable[[View, int], NDArray[np.float32]],
    flow: Callable[[Probe], dict[str, NDArray[Any]]] | None = None,
) -> dict[str, NDArray[Any]]:
    """Everything is 0 where nothing is hit. Normals are in world space.

    They come with "coverage" for the denoiser: about the share of each pixel that shows a surface.
    """
    passes: dict[str, NDArray[Any]] = {}
    centres = through_pixel_centres(view)

    @functools.cache
    def probe(quantity: Quantity) -> NDArray[np.float32]:
        return expose(replace(centres, quantity=quantity), 1)

    if flow:
        passes |= flow(probe)
    if {"depth", "position", "id.object", "id.material", "mask"} & {*names}:
        identity = probe(Quantity.IDENTITY)
        passes["depth"] = identity[..., 1].copy()
        passes["id.object"] = identity[..., 0].astype(np.int32)
        passes["mask"] = passes["id.object"] > 0
        materials = np.append(0, packed.world.geometry.objects.array["material"] + 1)
        passes["id.material"] = materials.astype(np.int32)[passes["id.object"]]
    if "position" in names:
        position = probe(Quantity.POSITION) + packed.origin
        passes["position"] = np.where(passes["mask"][..., None], position, 0).astype(np.float32)
    # Negative lobes would leave the valid range.
    if isinstance(camera.filter, MitchellFilter | LanczosFilter):
        view = replace(view, filter=pack_filter(GaussianFilter(stddev=0.4)))
    if "normal" in names:
        normal = expose(replace(view, quantity=Quantity.NORMAL), min(spp, _MAX_SAMPLES))
        passes["normal"] = unit_or_zero(normal).astype(np.float32)
        passes["coverage"] = np.linalg.norm(normal, axis=2)
        names = [*names, "coverage"]
    if "albedo" in names:
        passes["albedo"] = expose(replace(view, quantity=Quantity.ALBEDO), min(spp, _MAX_SAMPLES))
    return {name: passes[name] for name in names}


def in_camera_space(normals: NDArray[np.float32], camera: Camera) -> NDArray[np.float32]:
    """X to the right, Y up, and Z toward the viewer."""
    return unit_or_zero(normals @ camera.at().pose("opengl")[:3, :3]).astype(np.float32)


def exr_channels(passes: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    channels: dict[str, NDArray[Any]] = {}
    for name, values in passes.items():
        labels = [f"{name}.{letter}" for letter in _CHANNELS[name]] if name in _CHANNELS else [name]
        channels |= dict(zip(labels, np.moveaxis(np.atleast_3d(values), 2, 0), strict=True))
    return channels
