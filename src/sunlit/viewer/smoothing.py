"""Making a sketch of one sample a pixel legible, in a few milliseconds.

This is the edge-avoiding à-trous filter of Dammertz et al. (2010), one axis at a time. It blurs the
light that falls on surfaces, and not their colours.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.result import Result

GUIDES = "albedo", "normal"
NO_AMBIENT = np.zeros(3, np.float32)

_STEPS = {1: 0, 2: 0.2, 4: 0.45}  # Each with the least contrast of neighbours that calls for it.
_ODD_PIXELS = 7  # A mean takes one in so many.
_BLACK = np.float32(0.02)
_NORMAL_WEIGHT = 2.5
_ALBEDO_WEIGHT = 6


def smoothed(sketch: Result, ambient: NDArray[np.float32] = NO_AMBIENT) -> Result:
    """As it is, if it lacks the `GUIDES`."""
    if not sketch.passes.keys() >= {*GUIDES}:
        return sketch
    albedo = _planes(sketch.passes["albedo"]).clip(0) + _BLACK
    normal = _planes(sketch.passes["normal"])
    guide = np.concatenate([_NORMAL_WEIGHT * normal, _ALBEDO_WEIGHT * np.sqrt(albedo)])
    light = _planes(sketch.rgb) / albedo
    # The background and lamps have no noise, and must lend no light to what is around them.
    is_lit = (albedo > _BLACK).any(axis=0)
    contrast = _contrast(light.sum(axis=0), is_lit)
    for step in [step for step, least in _STEPS.items() if contrast >= least]:
        light = _blurred(light, guide, is_lit, step)
        light = _blurred(light.mT, guide.mT, is_lit.T, step).mT
    if ambient.any():
        facing = np.abs(np.tensordot(sketch.camera.at().pose()[:3, 2], normal, 1))
        light += ambient[:, None, None] * ((0.6 + 0.8 * facing) * is_lit)
    return replace(sketch, rgb=np.moveaxis(light * albedo, 0, 2).copy())


def missing_light(sketch: Result, picture: Result) -> NDArray[np.float32]:
    """An even light to stand in for photons, if a view gets most of its light from those.

    Without it, a room that is lit through a bulb's glass would be black while it moves.
    """
    if "albedo" not in sketch.passes:
        return NO_AMBIENT
    images = sketch.rgb, picture.rgb, sketch.passes["albedo"]
    found, whole, albedo = (each.reshape(-1, 3)[::_ODD_PIXELS].mean(axis=0) for each in images)
    if 2 * found.sum() >= whole.sum():
        return NO_AMBIENT
    return np.asarray((whole - found).clip(0) / (albedo + _BLACK), np.float32)


def enlarged(rgb: NDArray[np.float32], height: int, width: int) -> NDArray[np.float32]:
    """By linear interpolation."""
    for axis, size in (1, width), (0, height):
        last = rgb.shape[axis] - 1
        places = ((np.arange(size, dtype=np.float32) + 0.5) * (last + 1) / size - 0.5).clip(0, last)
        before = places.astype(int)
        shares = np.expand_dims(places % 1, (1 - axis, 2))
        start = rgb.take(before, axis)
        rgb = start + shares * (rgb.take(np.minimum(before + 1, last), axis) - start)
    return rgb


def _contrast(light: NDArray[np.float32], is_lit: NDArray[np.bool_]) -> float:
    """How much of the light differs from that of the next row, which at one sample is its noise."""
    counts = is_lit[1:] & is_lit[:-1]
    first = light[1:][counts]
    second = light[:-1][counts]
    total = np.abs(first) + np.abs(second)
    ratios = np.abs(first - second)[total > 0] / total[total > 0]
    return float(ratios.mean()) if len(ratios) else 0


def _planes(image: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.moveaxis(image, 2, 0).copy()


def _blurred(
    light: NDArray[np.float32], guide: NDArray[np.float32], is_lit: NDArray[np.bool_], step: int
) -> NDArray[np.float32]:
    """Each pixel is mixed with those `step` rows above and below it, as far as they are alike."""
    above = np.s_[..., :-step, :]
    below = np.s_[..., step:, :]
    difference = guide[above] - guide[below]
    distance = np.einsum("kij,kij->ij", difference, difference)
    likeness = (is_lit[above] & is_lit[below]) / (4 + 4 * distance * distance)
    flow = likeness * (light[below] - light[above])
    mixed = light.copy("K")
    mixed[above] += flow
    mixed[below] -= flow
    return mixed
