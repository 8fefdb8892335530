"""Strands that a light reaches only by way of a mirror look as if its image lit them."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    Blend,
    Curves,
    Diffuse,
    Hair,
    Mirror,
    PointLight,
    Principled,
    Rectangle,
    Scene,
    Sphere,
    rotate,
    scale,
    translate,
)
from support.scenes import camera, picture
from support.wax_and_hair import tuft

VIEW = camera((0, 0, 6), fov=22, size=(48, 48))
FRONT = np.array([0.8, 0, 0.6])
BACK = np.array([0.5, 0, -0.866])
ABOVE = np.array([0.3, 0.8, 0.52])
BROWN = Hair(0.3)


def rod(radius, material):
    return Curves(np.linspace((0, -1.5, 0), (0, 1.5, 0), 9), radius, material=material)


def lit_from(place, objects, radius):
    if not radius:
        return Scene(objects, VIEW, [PointLight(place, 400)])
    light = AreaLight(400 / (np.pi * radius**2))
    return Scene([*objects, Sphere(place, radius, Diffuse(0), light=light)], VIEW)


def check(objects, toward, device="cpu", depth=1, radius=0):
    """The light's image is 30 units away, and the mirror 20."""
    aside = np.cross(toward, (0, 1, 0))
    place = 20 * toward + 10 * (0.6 * aside / np.linalg.norm(aside) - 0.8 * toward)
    mirror = Rectangle(20 * toward, 4, place - 30 * toward, material=Mirror(1))
    shade = Rectangle(0.85 * place, 3, place, material=Diffuse(0))
    mirrored = lit_from(place, [*objects, mirror, shade], radius)
    found = picture(mirrored, device, spp=256, max_depth=depth + 1)
    direct = lit_from(30 * toward, objects, radius)
    expected = picture(direct, device, spp=256, max_depth=depth, integrator="path_mis")
    np.testing.assert_allclose(found.mean((0, 1)), expected.mean((0, 1)), rtol=0.03)


def test_hair_in_its_own_shade_and_light(device):
    check([tuft(BROWN, 300)], BACK, device, depth=4)


@pytest.mark.parametrize("toward", [FRONT, BACK, ABOVE], ids=["front", "back", "above"])
@pytest.mark.parametrize("material", [BROWN, Diffuse(0.5)], ids=["hair", "matte"])
def test_thin_strands(material, toward):
    check([tuft(material, 300)], toward)


@pytest.mark.parametrize("radius", [0.05, 0.13, 0.16, 0.3])
@pytest.mark.parametrize(("material", "toward"), [(BROWN, BACK), (Diffuse(0.5), FRONT)])
def test_strands_that_are_wider_than_a_pixel(material, toward, radius):
    check([rod(radius, material)], toward)


@pytest.mark.parametrize("toward", [FRONT, BACK], ids=["front", "back"])
def test_a_translucent_strand_is_lit_on_its_lit_side_alone(toward):
    check([rod(0.05, Principled(0.5, diffuse_transmission=0.5))], toward, depth=4)


def test_a_blend_with_hair_is_a_strand_in_all_its_parts():
    check([rod(0.3, Blend(BROWN, Diffuse(0.5), 0.5))], FRONT)


@pytest.mark.parametrize("tilt", [0.02, 0.2])
def test_thorns_that_are_lit_along_their_axes(tilt):
    roots = np.mgrid[-1:1:12j, -1:1:4j, 0:1].reshape(3, -1, 1).transpose(1, 2, 0)
    thorns = Curves(np.add(roots, [(0, 0, 0), (0, 0, 0.3)]), [0.05, 0], material=Diffuse(0.5))
    check([thorns], np.array([np.sin(tilt), 0, np.cos(tilt)]))


def test_partly_opaque_things_are_dimmed_once():
    gauze = Diffuse(0.5, opacity=0.3)
    check([rod(0.05, gauze)], FRONT)
    check([Rectangle(size=2, material=gauze)], FRONT)


def test_skin_gets_the_light_that_passes_its_bristles():
    skin = Rectangle(size=3, material=Diffuse(0.8))
    roots = np.random.default_rng(0).uniform((-1.5, -1.5, 0), (1.5, 1.5, 0), (30_000, 1, 3))
    bristles = np.add(roots, [(0, 0, 0), (0, 0, 0.05)])
    check([skin, Curves(bristles, 0.001, material=Diffuse(0.1))], FRONT)


def test_instances_that_turn_and_grow():
    small = replace(tuft(BROWN, 150), to_world=scale(0.6))
    turning = replace(small, motion=rotate((0, 0, 1), 40) @ scale(0.9))
    check([turning, small.moved(translate((0.5, 0, 0)) @ rotate((1, 0, 0), 30))], BACK)


@pytest.mark.parametrize("stretch", [(1.8, 0.5, 1), (0.4, 1, 2)])
def test_strands_that_a_key_makes_oval(stretch):
    check([replace(tuft(Diffuse(0.5), 150), motion=scale(stretch)), tuft(BROWN, 1)], FRONT)


@pytest.mark.parametrize("radius", [0.05, 0.4])
def test_photons_share_a_lamp_with_camera_paths(radius):
    check([tuft(Hair(0.3, roughness=0.6, radial_roughness=0.6), 300)], BACK, radius=radius)
