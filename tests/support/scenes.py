"""Small scenes, and ways to judge their pictures."""

import numpy as np

import sunlit
from sunlit import (
    AreaLight,
    BoxFilter,
    Camera,
    Diffuse,
    Kiss,
    Mesh,
    Scene,
    look_at,
    rotate,
    scale,
    translate,
)
from sunlit.rendering.comparison import compare
from tools.shapes import quad, sphere

FACE_UP = rotate((1, 0, 0), -90)
FACE_DOWN = rotate((1, 0, 0), 90)


def camera(origin, target=(0, 0, 0), *, fov=40, size=(40, 30), up=(0, 1, 0), **fields):
    return Camera(look_at(origin, target, up), fov, *size, BoxFilter(), **fields)


def floor(material=Diffuse(0.5), size=4):
    return quad(material=material, to_world=FACE_UP @ scale(size))


def lamp(position, radiance=5, size=0.5, **fields):
    """A square that shines down."""
    to_world = translate(position) @ FACE_DOWN @ scale(size)
    return quad(material=Diffuse(0), light=AreaLight(radiance, **fields), to_world=to_world)


def joined(*meshes, **fields):
    """One mesh with the first one's material and the faces of all, which share no vertices."""
    fields.setdefault("material", meshes[0].material)
    parts = [(m.positions @ m.to_world[:3, :3].T + m.to_world[:3, 3])[m.triangles] for m in meshes]
    positions = np.concatenate(parts).reshape(-1, 3)
    return Mesh(positions, np.arange(len(positions)).reshape(-1, 3), **fields)


def still_life(material=Kiss((0.8, 0.3, 0.2), roughness=0.4, clearcoat=1), **fields):
    """A ball on a floor, under two lamps."""
    ball = sphere(12, material=material, to_world=translate((0.3, 1, 0)))
    lamps = lamp((-2, 4, 1), 8, 1), lamp((2, 3, 0), (2, 4, 9))
    return Scene([floor(), ball, *lamps], camera((1, 3, 6), (0, 0.8, 0)), **fields)


def picture(scene, device="cpu", **settings):
    result = sunlit.render(scene, device=device, **settings)
    assert result.stats.nonfinite_samples == 0
    return result.rgb


def assert_match(rgb, reference):
    """The rule for reference pictures: 1.5 sRGB levels on average, and 8 at the 99th percentile."""
    difference = compare(rgb, reference)
    assert difference.block_mean <= 1.5, difference
    assert difference.block_p99 <= 8, difference


def assert_same_light(rgb, other, tolerance=0.004):
    """Two pictures match, and are equally bright in each channel."""
    assert_match(rgb, other)
    means = [np.mean(each, axis=(0, 1), dtype=float) for each in (rgb, other)]
    np.testing.assert_allclose(*means, rtol=tolerance)
