"""Lamps inside things that scatter under their surfaces."""

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    BoxFilter,
    Camera,
    Diffuse,
    Medium,
    PointLight,
    Principled,
    Rectangle,
    Scene,
    Sphere,
    look_at,
    translate,
)
from sunlit.kernels.lights.records import BURIED_LAMPS
from sunlit.pack.world import pack_scene
from support.scenes import picture
from support.wax_and_hair import turned

VIEW = Camera(look_at((0, 0, 5), (0, 0, 0)), 30, 32, 32, BoxFilter(), ortho_width=2)
ABSORPTION = np.array([0, 0.4, 1])
SCATTERING = np.array([3, 0.3, 1])
FLAME = Sphere(radius=0.2, material=Diffuse(0), light=AreaLight(1 / (np.pi * 0.2**2)))
GLOWING = {"material": Diffuse(0), "light": AreaLight(1)}
# One of each kind, so that all scenes share their compiled code.
DIM_POINT = PointLight((0, 0, 0), 1e-9)
DIM_BALL = Sphere((0, 0, -90), 1e-3, Diffuse(0), light=AreaLight(1e-9))


def ball(mean_cosine=0, ior=1):
    wax = Principled.from_coefficients(ABSORPTION, SCATTERING, mean_cosine, ior=ior)
    return Sphere(material=wax)


def intensity_of(objects, lights, device="cpu", spp=1024):
    scene = Scene([*objects, DIM_BALL], VIEW, lights, None, integrator="path_mis")
    return 4 * picture(scene, device, spp=spp).mean((0, 1), dtype=float)


def escaping(absorption, scattering, mean_cosine, radius, count=200_000):
    """The share of a central lamp's light that gets out of the unit ball, by plain walks."""
    random = np.random.default_rng(0)
    radii = np.full(count, radius)
    cosines = np.sqrt(random.random(count))
    weights = np.ones(count)
    total = 0
    while len(radii):
        steps = random.exponential(1 / scattering, len(radii))
        to_surface = np.sqrt(1 - radii**2 * (1 - cosines**2)) - radii * cosines
        weights *= np.exp(-absorption * np.minimum(steps, to_surface))
        stays = steps < to_surface
        total += weights[~stays].sum()
        outward = (radii * cosines + steps)[stays]
        radii = np.sqrt((radii**2 * (1 - cosines**2))[stays] + outward**2)
        cosines = outward / radii
        weights = weights[stays]
        cosines = turned(cosines, mean_cosine, random)
    return total / count


@pytest.mark.parametrize("mean_cosine", [0, 0.6])
def test_a_ball_lets_out_of_its_flame_what_plain_walks_do(device, mean_cosine):
    pairs = zip(ABSORPTION, SCATTERING, strict=True)
    expected = [escaping(*each, mean_cosine, FLAME.radius) for each in pairs]
    found = intensity_of([ball(mean_cosine), FLAME], [DIM_POINT], device)
    np.testing.assert_allclose(found, expected, rtol=0.015)


def test_a_ball_lets_out_of_a_point_light_what_plain_walks_do():
    expected = [escaping(*each, 0, 0) for each in zip(ABSORPTION, SCATTERING, strict=True)]
    found = intensity_of([ball()], [PointLight((0, 0, 0), 1)], spp=8192)
    np.testing.assert_allclose(found, expected, rtol=0.015)


@pytest.mark.parametrize(
    "body", [ball(), Sphere(interior=Medium(ABSORPTION, SCATTERING))], ids=["wax", "medium"]
)
def test_a_lamp_with_a_radius_gives_no_more_light_for_what_lies_in_it(body):
    expected = [escaping(*each, 0, 0.5) for each in zip(ABSORPTION, SCATTERING, strict=True)]
    # The camera does not see a bulb through a medium, so that light is added by its closed form.
    cosines = np.sqrt((np.arange(1000)[:, None] + 0.5) / 1000)
    ways = np.sqrt(0.75 + 0.25 * cosines**2) - 0.5 * cosines
    unseen = np.exp(-ways * (ABSORPTION + SCATTERING)).mean(axis=0) if body.interior else 0
    found = intensity_of([body], [PointLight((0, 0, 0), 1, radius=0.5)])
    np.testing.assert_allclose(found + unseen, expected, rtol=0.015)


def test_a_glossy_surface_keeps_back_a_little_of_the_light_and_adds_none():
    passed = intensity_of([ball(ior=1.5), FLAME], [DIM_POINT])[0]
    assert 0.89 < passed < 0.97


def test_a_lamp_outside_is_not_counted_again():
    above = PointLight((0, 0, 1.05), 1)
    expected = intensity_of([ball()], [above])
    np.testing.assert_allclose(intensity_of([ball()], [above, DIM_POINT]), expected, rtol=0.02)


@pytest.mark.parametrize(
    ("lamp", "is_buried"),
    [
        (PointLight((0, 0.5, 0)), True),
        (PointLight((0, 1.5, 0)), False),
        (PointLight((0, 0.5, 0), radius=0.1), True),
        (Sphere(radius=9, **GLOWING), False),
        (Sphere((-3, 0, 0), 0.1, motion=translate((6, 0, 0)), **GLOWING), True),
        (Rectangle((0, 0.5, 0), 20, (1, 1, 1), **GLOWING), True),
        (Rectangle((2, 2, 2), 20, (1, 1, 1), **GLOWING), False),
        (Rectangle((0, 0, 3), motion=translate((0, 0, -6)), **GLOWING), True),
    ],
)
def test_walks_look_for_lamps_only_where_one_may_be_inside(lamp, is_buried):
    is_point = isinstance(lamp, PointLight)
    scene = Scene([ball()], VIEW, [lamp]) if is_point else Scene([ball(), lamp], VIEW)
    assert (BURIED_LAMPS in pack_scene(scene).flags) == is_buried
