"""Media, rendered by Sunlit and by Mitsuba's `volpath`."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit.rendering.comparison import compare
from support.grids import lumps, write_vol
from support.mitsuba_cases import DOME, lamp, sensor
from support.mitsuba_xml import bsdf, move, scale, shape, steps, tag, turn, write_scene
from support.scenes import picture

mitsuba = pytest.importorskip("mitsuba", reason="Mitsuba has no wheel for this platform")

CENTRED = move(-0.5, -0.5, -0.5), scale(2)
NULL = bsdf("null")
FLOOR = shape("rectangle", to_world=steps(scale(3), turn("x", -90), move(0, -1.2, 0)))


def medium(kind="homogeneous", g=0.0, **properties):
    return tag("medium", kind, tag("phase", "hg", g=g), **properties)


def grid(name, *moves, **properties):
    return tag("volume", "gridvolume", filename=name, to_world=steps(*moves), **properties)


def smoke(**properties):
    return shape("cube", NULL, interior=medium("heterogeneous", **properties))


HAZE = medium(id="haze", sigma_t=(0.1, 0.2, 0.3), albedo=0.8, g=0.4)
IN_HAZE = '<ref id="haze"/>'
MILK = medium(sigma_t=(0.5, 0.75, 1.0), scale=4.0, albedo=(0.9, 0.7, 0.4), g=-0.3)

CASES = {
    "coloured grids": [
        smoke(sigma_t=grid("rgb.vol", *CENTRED), albedo=grid("tint.vol", *CENTRED), scale=4.0)
    ],
    "nearest, in its own box": [
        smoke(sigma_t=grid("grey.vol", use_grid_bbox=True, filter_type="nearest"), scale=5.0, g=0.6)
    ],
    "a constant ends with the unit cube": [smoke(sigma_t=(0.25, 0.5, 1.0), scale=4.0)],
    "nested": [
        HAZE,
        shape("cube", NULL, interior=IN_HAZE, to_world=steps(scale(1.1))),
        shape("sphere", NULL, interior=MILK, exterior=IN_HAZE, radius=0.7),
    ],
    "behind glass": [shape("sphere", bsdf("dielectric"), interior=MILK)],
    "the camera in fog": [
        HAZE,
        sensor(spp=400, medium=IN_HAZE),
        shape("sphere", NULL, interior=IN_HAZE, radius=8.0),
        shape("cube", NULL, exterior=IN_HAZE, to_world=steps(scale(0.8))),
    ],
}


def with_ballast(scene):
    """Specks far away give all the cases one kernel."""
    far = sunlit.translate((0, -30, 0)) @ sunlit.scale(0.01)
    puff = sunlit.Volume(lumps(2, 2, 2, 3), sunlit.Medium(1, 1), far, color=lumps(2, 2, 2, 3))
    bead = sunlit.Sphere((1, -30, 0), 0.01, sunlit.Glass(relative=True), interior=sunlit.Medium(1))
    mist = sunlit.Sphere((2, -30, 0), 0.01, interior=sunlit.Medium(scattering=1))
    objects = [*scene.objects, puff, bead, mist]
    return replace(scene, objects=objects, medium=scene.medium or puff, integrator="path_mis")


@pytest.mark.parametrize("name", CASES)
def test_the_pictures_agree(name):
    mitsuba.set_variant("scalar_rgb")
    write_vol("rgb.vol", lumps(2, 3, 4, 3) ** 2)
    write_vol("tint.vol", lumps(3, 2, 2, 3, seed=1))
    write_vol("grey.vol", lumps(2, 3, 4) ** 3, box=(-1, -0.5, -0.8, 0.9, 1, 0.7))
    parts = CASES[name]
    eye = [] if any(each.startswith("<sensor") for each in parts) else [sensor(spp=400)]
    lights = lamp("-3 3 3", (4, 3.5, 3), 1.5), DOME
    file = write_scene(*parts, *eye, FLOOR, *lights, tag("integrator", "volpath"))
    theirs = np.array(mitsuba.render(mitsuba.load_file(str(file.resolve()))))
    found = compare(picture(with_ballast(sunlit.load(file)), threads=1), theirs, 4)
    assert found.block_mean <= 1.5
    assert found.block_p99 <= 8
    assert found.brightness_ratio == pytest.approx(1, abs=0.01)
