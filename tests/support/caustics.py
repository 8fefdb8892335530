"""Scenes for light that passes through glass."""

import numpy as np
import pytest

import sunlit
from sunlit import BoxFilter, Camera, Diffuse, Principled, Scene, look_at
from support.scenes import floor, picture

on_the_cpu = pytest.mark.parametrize("device", ["cpu"])
"""For a variation of what another test shows on both devices, since each takes long to compile."""
DARK_FLOOR = floor(Diffuse(0.01), 1)
"""Next to none of its light is what it sent up and got back."""


def clear(ior=1.5, roughness=0, **fields):
    return Principled(1, roughness=roughness, transmission=1, ior=ior, **fields)


def from_above(height, width=1.0, pixels=16, at=(0, 0)):
    x, z = at
    to_world = look_at((x, height, z), (x, height - 1, z))
    return Camera(to_world, ortho_width=width, width=pixels, height=pixels, filter=BoxFilter())


def floor_under(objects, light, device="cpu", spp=512, **settings):
    """The middle of a floor, seen from below all else."""
    scene = Scene([DARK_FLOOR, *objects], from_above(0.3, 1.5), [light])
    return picture(scene, device, spp=spp, **settings)


def sun_at(degrees, **fields):
    return sunlit.SunLight((np.tan(np.radians(degrees)), -1, 0), **fields)


def blocks(rgb, side=8):
    height, width, _ = rgb.shape
    return rgb.reshape(height // side, side, width // side, side, 3).mean((1, 3, 4), dtype=float)


def assert_agrees_with_plain(scene, spp=256, plain_spp=4096, seeds=8):
    """In each block and in all, within the noise across seeds, which must be low enough to tell."""
    renderer = sunlit.Renderer(scene, device="cpu")
    pictures = [
        np.array([blocks(renderer.render(seed=seed, **each).rgb).ravel() for seed in range(seeds)])
        for each in ({"spp": spp}, {"spp": plain_spp, "integrator": "path_mis"})
    ]
    found, plain = (np.column_stack([each, each.mean(axis=1)]) for each in pictures)
    error = np.sqrt((found.var(axis=0, ddof=1) + plain.var(axis=0, ddof=1)) / seeds)
    expected = plain.mean(axis=0)
    assert error[-1] < 0.004 * expected[-1]
    gaps = np.abs(found.mean(axis=0) - expected)
    np.testing.assert_array_less(gaps, 4.5 * error + 0.001 * expected[-1])
