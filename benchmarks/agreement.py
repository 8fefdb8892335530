"""Checks Sunlit's pictures against Mitsuba's and Cycles', and what denoising buys.

python -m benchmarks.agreement
"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import sunlit
from benchmarks import renderers, scenes
from sunlit import AreaLight, Diffuse, Scene, look_at, rotate, scale, translate
from sunlit.rendering.comparison import compare
from sunlit.scene.overrides import override
from tools.shapes import quad, sphere

STEPS = 0, 0.25, 0.5, 0.75, 1


def pictures(scene: Scene, peer: str, spp: int) -> Iterator[NDArray[np.float32]]:
    for name in ("cpu", peer):
        with renderers.start(name, scene) as render:
            yield render(1, spp)[0]


def ball_scene(material: sunlit.Material) -> Scene:
    floor = quad(material=Diffuse(0.5), to_world=rotate((1, 0, 0), -90) @ scale(8))
    lamp = quad(
        material=Diffuse(0), light=AreaLight(3), to_world=look_at((-3, 5, -1), (0, 1, 0)) @ scale(2)
    )
    ball = sphere(64, material=material, to_world=translate((0, 1.01, 0)))
    camera = sunlit.Camera(look_at((0, 3, 6), (0, 0.8, 0)), 35, 120, 90, sunlit.BoxFilter())
    return Scene([floor, lamp, ball], camera, environment=None, max_depth=12)


def against_mitsuba() -> Iterator[tuple[str, bool]]:
    materials = sunlit.Glass(1.5), sunlit.RoughGlass(0.5, 1.5), sunlit.RoughMetal(0.5)
    cases = {type(each).__name__: ball_scene(each) for each in materials}
    for name, scene in (cases | {"sun": override(scenes.load("sun"), width=160)[0]}).items():
        found = compare(*pictures(scene, "Mitsuba", 1024))
        text = f"{name} against Mitsuba: mean {found.block_mean:.2f}, 99% {found.block_p99:.2f}"
        yield text, found.block_mean <= 1.5 and found.block_p99 <= 8


def against_cycles() -> Iterator[tuple[str, bool]]:
    """A grid of metallic by roughness, lit by a real environment."""
    balls = [
        sphere(
            32,
            material=sunlit.Principled((0.8, 0.45, 0.2), m, r),
            to_world=translate((12 * r - 6, 12 * m - 6, 0)),
        )
        for m, r in itertools.product(STEPS, STEPS)
    ]
    camera = sunlit.Camera(look_at((0, 0, 60), (0, 0, 0)), 14.25, 200, 200, sunlit.BoxFilter())
    sky = sunlit.Environment(scenes.data_folder() / "assets/env/st_fagans_interior_1k.hdr")
    scene = Scene(balls, camera, environment=sky, max_depth=8)
    ids = sunlit.render(scene, spp=1, passes="id").passes["id.object"]
    ours, theirs = pictures(scene, "Cycles", 256)
    gaps = np.array([ours[ids == i].mean() / theirs[ids == i].mean() - 1 for i in range(1, 26)])
    yield (
        f"Principled against Cycles: from {gaps.min():+.1%} to {gaps.max():+.1%}",
        np.abs(gaps).max() <= 0.03,
    )


def denoising() -> Iterator[tuple[str, bool]]:
    renderer = sunlit.Renderer(scenes.load("cornell"), device="cpu")
    truth = renderer.render(spp=1024, seed=1).rgb
    clean = compare(renderer.render(spp=16, denoise=True).rgb, truth).relative_mse
    raw = compare(renderer.render(spp=128).rgb, truth).relative_mse
    yield (
        f"cornell, relative MSE: {clean:.2e} denoised at 16 spp, {raw:.2e} raw at 128",
        clean < raw,
    )


def main() -> None:
    failures = 0
    for text, holds in itertools.chain(against_mitsuba(), against_cycles(), denoising()):
        print(text if holds else f"{text} FAILS", flush=True)
        failures += not holds
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
