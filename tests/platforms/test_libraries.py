"""A short use of each library, which compiles no render kernel. CI runs it on the oldest ones."""

import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit.images.reading import read_image
from sunlit.images.writing import write_image
from sunlit.rendering import denoising
from sunlit.scene.scene import VIEWS


def test_every_module_imports():
    names = [each.name for each in pkgutil.walk_packages(sunlit.__path__, "sunlit.")]
    assert len(names) > 100
    for name in names:
        if not name.startswith("sunlit.formats.usd."):  # USD runs only in a child.
            importlib.import_module(name)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("view", VIEWS)
def test_each_view_keeps_the_order_of_greys(view, suffix):
    greys = np.repeat(np.float32([0.02, 0.18, 0.8]), 8)
    write_image(file := Path(f"a.{suffix}"), np.tile(greys[:, None], (8, 1, 3)), view=view)
    assert (np.diff(read_image(file)[4, 4::8, 1]) > 0.01).all()


def test_a_colour_map():
    dark, bright = sunlit.colormap(np.array([0.0, 1.0]), "viridis")
    assert dark[1] < 0.01 < 0.7 < bright[1]


def test_denoising():
    denoising.require()
    noisy = np.random.default_rng(1).random((32, 32, 3), np.float32)
    flat = np.full_like(noisy, 0.5)
    assert denoising.denoise(noisy, flat, flat).std() < noisy.std() / 3


def test_usd():
    Path("a.usda").write_text('#usda 1.0\ndef Cube "box" {}\n')
    assert len(sunlit.load("a.usda").objects) == 1
