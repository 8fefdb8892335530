"""Random walks under surfaces."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Principled, Scene, SceneError, rotate, scale, translate
from sunlit.kernels.materials.lobes import SUBSURFACE
from sunlit.pack.needs import needs_of
from support.caustics import from_above
from support.kernels import Native
from support.lobes import albedo, evaluate, run
from support.scenes import camera, floor, lamp, picture
from support.schooling import hurry, watch_lessons
from support.wax_and_hair import BALLAST, mean_under_a_white_sky, turned
from tools.shapes import cube

WHITE = Principled(1, subsurface=1, subsurface_radius=(2, 0.5, 0.02))
UP = np.array([[0.0, 0, 1]])
BLACK = Principled(0, ior=1)
ABSORPTION = np.array([0.0002, 0.3, 20])
SCATTERING = np.array([4, 9, 12])


def slab(thickness, material, top=0):
    to_world = translate((0, top - thickness / 2, 0)) @ scale((100, thickness / 2, 100))
    return cube(material=material, to_world=to_world)


def unbending(mean_cosine=0):
    return Principled.from_coefficients(ABSORPTION, SCATTERING, mean_cosine, ior=1)


def chandrasekhar(kept):
    """What a deep medium that scatters evenly returns of light that comes straight down."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    cosines = np.append((nodes + 1) / 2, 1)
    weights = np.append(weights / 2, 0)
    h = np.ones(65)
    for _ in range(2000):
        spread = (weights * cosines * h / (cosines[:, None] + cosines)).sum(axis=1)
        h = (h + 1 / (np.sqrt(1 - kept) + kept / 2 * spread)) / 2
    return 1 - h[-1] * np.sqrt(1 - kept)


def walk_through(absorption, scattering, mean_cosine, thickness, is_diffuse=False, count=100_000):
    """The shares of light that a slab reflects and passes, by walks with no tricks."""
    random = np.random.default_rng(0)
    depths = np.zeros(count)
    cosines = np.sqrt(random.random(count)) if is_diffuse else np.ones(count)
    shares = np.zeros(2)
    extinction = absorption + scattering
    while len(depths):
        depths = depths + cosines * random.exponential(1 / extinction, len(depths))
        shares += (depths < 0).sum(), (depths > thickness).sum()
        stays = (depths >= 0) & (depths <= thickness)
        stays &= random.random(len(depths)) < scattering / extinction
        depths, cosines = depths[stays], cosines[stays]
        cosines = turned(cosines, mean_cosine, random)
    return shares / count


def test_white_wax_vanishes_in_a_furnace(device):
    view = camera((3, 4, 5), fov=12, size=(16, 16))
    found = mean_under_a_white_sky([cube(material=WHITE)], view, device, spp=256)
    np.testing.assert_allclose(found, 1, atol=0.01)


@pytest.mark.parametrize("height", [0.3, -0.3], ids=["above", "below"])
def test_white_wax_that_is_half_sunk_vanishes_in_a_furnace(device, height):
    wax = cube(material=replace(WHITE, subsurface_radius=4), to_world=scale(0.6))
    water = cube(material=sunlit.Glass(), to_world=translate((0, -1, 0)))
    view = camera((0, height, 5), (0, height, 0), fov=3, size=(16, 16))
    np.testing.assert_allclose(mean_under_a_white_sky([wax, water], view, device), 1, atol=0.01)


def test_wax_carries_no_more_light_into_water_than_into_air():
    """The sky lights a slab from above, and the camera looks up at it."""
    wax = slab(0.5, Principled(1, ior=1, subsurface=1, subsurface_radius=4))
    water = slab(9, sunlit.Glass(), -0.25)
    ground = slab(1, BLACK, -3)
    view = camera((0, -1, 0), (0, 0, 0.01), fov=90, size=(16, 16))
    dry = mean_under_a_white_sky([wax, ground], view)
    wet = mean_under_a_white_sky([wax, water, ground], view)
    np.testing.assert_allclose(wet, dry, rtol=0.015)


def test_wax_that_is_partly_glass_loses_no_light_from_inside():
    view = camera((3, 4, 5), fov=12, size=(16, 16))
    mixed = replace(WHITE, subsurface_radius=2, transmission=0.5, roughness=0)
    found, expected = (
        mean_under_a_white_sky([cube(material=each)], view, spp=256)
        for each in (mixed, replace(mixed, subsurface=0))
    )
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_deep_medium_reflects_as_chandrasekhar_has_it():
    """Red loses so little that many of its walks end in a leap."""
    expected = [chandrasekhar(each) for each in SCATTERING / (ABSORPTION + SCATTERING)]
    found = mean_under_a_white_sky([slab(100, unbending())], from_above(1), spp=1024)
    np.testing.assert_allclose(found, expected, rtol=0.01)


@pytest.mark.parametrize("mean_cosine", [0, 0.6, -0.4])
def test_a_slab_reflects_and_passes_what_plain_walks_do(mean_cosine):
    pairs = zip(ABSORPTION, SCATTERING, strict=True)
    reflected, passed = np.transpose([walk_through(*each, mean_cosine, 0.5) for each in pairs])
    wax = slab(0.5, unbending(mean_cosine))
    in_the_open = mean_under_a_white_sky([wax], from_above(1), spp=1024)
    over_black = mean_under_a_white_sky([wax, slab(1, BLACK, -0.6)], from_above(1), spp=1024)
    np.testing.assert_allclose(over_black, reflected, atol=0.006)
    np.testing.assert_allclose(in_the_open - over_black, passed, atol=0.006)


def test_a_slab_passes_the_light_of_the_panel_that_it_lies_on():
    pairs = zip(ABSORPTION, SCATTERING, strict=True)
    passed = [walk_through(*each, 0, 0.5, is_diffuse=True)[1] for each in pairs]
    panel = replace(floor(BLACK, 100), light=sunlit.AreaLight(1)).moved(translate((0, -0.5, 0)))
    scene = Scene([slab(0.5, unbending()), panel], from_above(1), integrator="path_mis")
    np.testing.assert_allclose(picture(scene, spp=1024).mean((0, 1)), passed, atol=0.006)


def test_solids_of_wax_that_overlap_are_one_and_other_things_in_them_are_not_there():
    whole = mean_under_a_white_sky([slab(0.5, unbending())], from_above(1))
    upper = slab(0.3, unbending())
    lower = slab(0.3, unbending(), -0.2).moved(scale((0.9, 1, 0.9)))
    wick = slab(0.05, BLACK, -0.1).moved(scale((0.8, 1, 0.8)))
    found = mean_under_a_white_sky([upper, lower, wick], from_above(1))
    np.testing.assert_allclose(found, whole, rtol=0.005)


def test_wax_too_dense_for_the_precision_keeps_its_colour_and_stays_opaque():
    """Steps long enough for the rounding of so wide a sheet would pass through it."""
    wax = Principled((0.9, 0.6, 0.3), ior=1, subsurface=1, subsurface_radius=1e-6)
    sheet = slab(1e-3, wax).moved(rotate((1, 0, 0), 5))
    backing = slab(1, BLACK, -0.1).moved(rotate((1, 0, 0), 5))
    found = mean_under_a_white_sky([sheet, backing], from_above(1))
    np.testing.assert_allclose(found, wax.base_color, rtol=0.02)


def test_a_walk_is_one_bounce():
    wax = [slab(0.5, unbending())]
    direct = mean_under_a_white_sky(wax, from_above(1), max_depth=1)
    np.testing.assert_allclose(direct, mean_under_a_white_sky(wax, from_above(1)), rtol=0.005)


def test_no_light_gets_in_through_the_floor_that_wax_stands_on():
    wax = slab(0.5, unbending())
    found = mean_under_a_white_sky(
        [wax, floor(Principled(), 200).moved(translate((0, -0.5, 0)))], from_above(1)
    )
    expected = mean_under_a_white_sky([wax, slab(1, BLACK, -0.6)], from_above(1))
    np.testing.assert_allclose(found, expected, rtol=0.01)


def test_learning_and_photons_agree_with_plain_paths(monkeypatch):
    hurry(monkeypatch)
    lessons = watch_lessons(monkeypatch)
    wax = Principled((0.9, 0.7, 0.4), subsurface=0.8, subsurface_radius=(8, 5, 3))
    block = cube(material=wax, to_world=translate((0, 0.51, 0)) @ scale(0.5))
    mirror = floor(sunlit.Mirror(), 1).moved(translate((0, 0.005, 1.5)))
    objects = [block, floor(Principled()), mirror, lamp((0, 2, 3), 20, 0.5), *BALLAST]
    scene = Scene(objects, camera((2, 1.5, 3), (0, 0.5, 0), fov=20, size=(16, 16)))
    plain = picture(scene, spp=16384, integrator="path_mis")
    assert picture(scene, spp=512).mean() == pytest.approx(plain.mean(), rel=0.015)
    assert lessons[-1].tuning
    assert lessons[-1].cache.cells.array["guiding"].any()


def test_the_albedo_is_the_colour_and_a_radius_of_nothing_is_matte():
    wax = replace(WHITE, base_color=(0.8, 0.5, 0.2), ior=1)
    np.testing.assert_allclose(albedo(Native(), wax, UP)[0], wax.base_color, rtol=1e-4)
    matte = run(Native(), evaluate, [replace(wax, subsurface_radius=0)], UP, UP)["value"]
    np.testing.assert_allclose(np.pi * matte[0], wax.base_color, rtol=1e-4)


def test_walks_are_compiled_only_where_they_are_used():
    assert SUBSURFACE in needs_of(WHITE).flags
    assert SUBSURFACE not in needs_of(replace(WHITE, subsurface=0)).flags


@pytest.mark.parametrize(
    ("coefficients", "name"),
    [((-1, 1), "absorption"), ((1, np.nan), "scattering"), ((1, 1, 1), "mean_cosine")],
)
def test_bad_coefficients_are_refused(coefficients, name):
    with pytest.raises(SceneError, match=name):
        Principled.from_coefficients(*coefficients)
