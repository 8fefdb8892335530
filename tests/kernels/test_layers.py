"""Plastic, coated metal and the rough materials, against Mitsuba and against a random walk."""

from dataclasses import replace

import mitsuba
import numpy as np
import pytest

from sunlit import (
    CoatedMetal,
    Disney,
    Plastic,
    RoughGlass,
    RoughMetal,
    Substrate,
    ThinGlass,
    Translucent,
    Uber,
)
from sunlit.checking.directions import direction
from sunlit.kernels.materials import lobes
from sunlit.pack.needs import needs_of
from support.kernels import Native
from support.lobes import albedo, draw, evaluate, run, sample
from support.statistics import uniform_pairs

COLOR = 0.7, 0.4, 0.1
ETA = 0.2, 0.9, 1.1
K = 3.9, 2.4, 2.1
GRAIN = {"alpha_u": 0.375, "alpha_v": 0.125}
GLASS = {"int_ior": 1.6, "ext_ior": 1.0}
PLASTIC = GLASS | {"diffuse_reflectance": COLOR}
DISNEY = {"type": "principled", "base_color": COLOR, "roughness": 0.6, "eta": 1.4}
TWINS = {
    "smooth plastic": (Plastic(COLOR, 0, 1.6), PLASTIC | {"type": "plastic", "nonlinear": True}),
    "linear plastic": (Plastic(COLOR, 0, 1.6, nonlinear=False), PLASTIC | {"type": "plastic"}),
    "disney": (
        Disney(COLOR, 0.3, 0.6, ior=1.4, specular_tint=0.5, sheen=0.6, sheen_tint=0.4),
        DISNEY | {"metallic": 0.3, "spec_tint": 0.5, "sheen": 0.6, "sheen_tint": 0.4},
    ),
    "disney glass": (
        Disney(COLOR, 0, 0.6, ior=1.4, transmission=0.7, flatness=0.8),
        DISNEY | {"spec_trans": 0.7, "flatness": 0.8},
    ),
}
for kind in "beckmann", "ggx":
    facets = {"distribution": kind}
    TWINS[f"{kind} metal"] = (
        RoughMetal(0.5, ETA, K, color=COLOR, anisotropy=0.5, **facets),
        GRAIN
        | facets
        | {"type": "roughconductor", "eta": ETA, "k": K, "specular_reflectance": COLOR},
    )
    TWINS[f"{kind} glass"] = (
        RoughGlass(0.5, 1.6, transmission_color=COLOR, anisotropy=0.5, **facets),
        GRAIN | facets | GLASS | {"type": "roughdielectric", "specular_transmittance": COLOR},
    )
    TWINS[f"{kind} plastic"] = (
        Plastic(COLOR, 0.5, 1.6, **facets),
        PLASTIC | facets | {"type": "roughplastic", "alpha": 0.25, "nonlinear": True},
    )


def mitsuba_values(plugin, views, lights):
    mitsuba.set_variant("scalar_rgb")
    colors = {n: {"type": "rgb", "value": v} for n, v in plugin.items() if isinstance(v, tuple)}
    bsdf = mitsuba.load_dict(plugin | colors)
    point = mitsuba.SurfaceInteraction3f()
    values = []
    for view, light in zip(views.tolist(), lights.tolist(), strict=True):
        point.wi = view
        values.append(bsdf.eval(mitsuba.BSDFContext(), point, light))
    return np.array(values)


@pytest.mark.parametrize(("material", "plugin"), TWINS.values(), ids=TWINS)
def test_values_are_those_of_mitsuba(backend, material, plugin):
    pairs = (uniform_pairs(400, seed).T for seed in (0, 1))
    views, lights = (direction(0.1 + 0.9 * u, 7 * v) for u, v in pairs)
    lights[::2, 2] *= -1
    found = run(backend, evaluate, [material], views, lights)["value"]
    np.testing.assert_allclose(found, mitsuba_values(plugin, views, lights), rtol=0.015, atol=1e-5)


def fresnel(cosine, index):
    root = np.sqrt(index**2 - 1 + cosine**2 + 0j)
    across = (cosine - root) / (cosine + root)
    along = (index**2 * cosine - root) / (index**2 * cosine + root)
    return (abs(across) ** 2 + abs(along) ** 2) / 2


def walk_under_a_coat(cosine, roughness, index, ior, count=4096):
    """The albedo of a rough metal under a smooth coat, by following light between the two."""
    metal = RoughMetal(roughness, index.real / ior, index.imag / ior, distribution="ggx_correlated")
    random = np.random.default_rng(0)
    total = fresnel(cosine, ior)
    cosines = np.full(count, np.sqrt(1 - (1 - cosine**2) / ior**2))
    weights = np.full(count, 1 - total)
    for _ in range(30):
        u = random.random((count, 3), np.float32)
        drawn = run(Native(), sample, [metal], direction(cosines, 0 * cosines), u)
        cosines = np.clip(drawn["incoming"][:, 2], 1e-3, 1)
        weights = weights * drawn["weight"][:, 0]
        total += np.mean(weights * (1 - fresnel(cosines, 1 / ior)))
        weights *= fresnel(cosines, 1 / ior)
    return total


@pytest.mark.parametrize(("roughness", "error"), [(0, 0.003), (0.3, 0.04), (0.6, 0.06)])
@pytest.mark.parametrize("index", [0.15 + 3.9j, 1.4 + 1.6j])
def test_coated_metal_returns_what_a_random_walk_does(roughness, error, index):
    cosines = np.array([1, 0.6, 0.25])
    material = CoatedMetal(roughness, index.real, index.imag)
    found = albedo(Native(), material, direction(cosines, 0 * cosines))[:, 0]
    expected = [walk_under_a_coat(each, roughness, index, 1.5) for each in cosines]
    np.testing.assert_allclose(found, expected, atol=error)


def walk_under_a_rough_coat(cosine, coat_roughness, roughness, index, count=8192):
    coat = RoughGlass(coat_roughness, 1.5, distribution="ggx_correlated")
    metal = RoughMetal(roughness, index.real / 1.5, index.imag / 1.5, distribution="ggx_correlated")
    random = np.random.default_rng(0)

    def meet(material, cosines):
        u = random.random((count, 3), np.float32)
        drawn = run(Native(), sample, [material], direction(cosines, 0 * cosines), u)
        heights = drawn["incoming"][:, 2]
        return (
            np.clip(abs(heights), 1e-3, 1),
            heights < 0,
            drawn["weight"][:, 0] * drawn["eta"] ** 2,
        )

    cosines, is_through, weights = meet(coat, np.full(count, cosine))
    total = np.mean(weights * ~is_through)
    weights = weights * is_through
    for _ in range(20):
        cosines, _, kept = meet(metal, cosines)
        cosines, is_through, passed = meet(coat, -cosines)
        total += np.mean(weights * kept * passed * is_through)
        weights *= kept * passed * ~is_through
    return total


@pytest.mark.parametrize(("coat", "roughness"), [(0.3, 0.1), (0.55, 0.25), (0.75, 0.75)])
@pytest.mark.parametrize("index", [0.15 + 3.9j, 1.4 + 1.6j])
def test_a_rough_coat_over_metal_loses_what_a_random_walk_does(coat, roughness, index):
    cosines = np.array([1, 0.6, 0.25])
    material = CoatedMetal(roughness, index.real, index.imag, coat_roughness=coat)
    found = albedo(Native(), material, direction(cosines, 0 * cosines))[:, 0]
    expected = [walk_under_a_rough_coat(each, coat, roughness, index) for each in cosines]
    np.testing.assert_allclose(found, expected, atol=0.07)


def ggx_terms(alpha):
    """Pairs of directions, and GGX's density and the cosine at their halfway vectors."""
    pairs = (uniform_pairs(400, seed).T for seed in (0, 1))
    views, lights = (direction(0.1 + 0.9 * u, 7 * v) for u, v in pairs)
    halves = (views + lights) / np.linalg.norm(views + lights, axis=1, keepdims=True)
    density = alpha**2 / (np.pi * (1 + (alpha**2 - 1) * halves[:, 2] ** 2) ** 2)
    return views, lights, density, np.vecdot(views, halves)


def test_substrate_is_ashikhmin_and_shirley_s(backend):
    views, lights, density, cosine = ggx_terms(0.25)
    ends = np.array([views[:, 2], lights[:, 2]])
    matte = 28 / (23 * np.pi) * 0.7 * 0.8 * np.prod(1 - (1 - ends / 2) ** 5, axis=0)
    gloss = density * (0.2 + 0.8 * (1 - cosine) ** 5) / (4 * cosine * ends.max(axis=0))
    found = run(backend, evaluate, [Substrate(0.7, 0.2, 0.5)], views, lights)["value"]
    np.testing.assert_allclose(found[:, 0], (matte + gloss) * lights[:, 2], rtol=0.004)


@pytest.mark.parametrize("ior", [1.5, 1 / 1.5])
def test_uber_is_the_plain_sum(backend, ior):
    views, lights, density, cosine = ggx_terms(0.25)
    ends = np.array([views[:, 2], lights[:, 2]])
    shadowing = 2 / np.sqrt(1 + 0.25**2 * (ends**-2 - 1)).sum(axis=0)
    gloss = 0.6 * density * shadowing * fresnel(cosine, ior) / (4 * ends.prod(axis=0))
    found = run(backend, evaluate, [Uber(0.4, 0.6, 0.5, ior)], views, lights)["value"]
    np.testing.assert_allclose(found[:, 0], (0.4 / np.pi + gloss) * lights[:, 2], rtol=0.002)
    glass = Uber(0, 0, ior=ior, reflection_color=0.5, transmission_color=(0, 0.3, 0))
    expected = 0.5 * 0.04 + np.array([0, 0.3, 0]) * 0.96
    np.testing.assert_allclose(
        albedo(backend, glass, direction(np.ones(1), 0))[0], expected, atol=1e-3
    )


@pytest.mark.parametrize("change", [{"anisotropy": 0.01}, {"ior": 4.01}])
def test_uber_is_not_scaled_down_short_of_all_light(change):
    plain = Uber(0.5, 1, 0.3, 4)
    found = [
        albedo(Native(), each, direction(np.ones(1), 0))
        for each in (plain, replace(plain, **change))
    ]
    np.testing.assert_allclose(*found, atol=0.003)


@pytest.mark.parametrize("ior", [1, 1.05, 1.5, 2.4, 4])
def test_smooth_white_plastic_returns_all_light(backend, ior):
    views = direction(np.array([1, 0.5, 0.1, 0.01]), np.arange(4))
    np.testing.assert_allclose(albedo(backend, Plastic(1, 0, ior), views), 1, atol=0.005)


def test_thin_glass_sums_the_reflections_between_its_faces(backend):
    view = direction(np.array([0.4]), 1)
    drawn = draw(backend, sample, ThinGlass(1.5, transmission_color=COLOR), view)[0]
    face = fresnel(0.4, 1.5)
    passed = sum((1 - face) ** 2 * face ** (2 * trips) for trips in range(20))
    is_through = drawn["incoming"][:, 2] < 0
    np.testing.assert_allclose(drawn["incoming"][is_through] + view, 0, atol=1e-6)
    for side, expected in (is_through, np.multiply(COLOR, passed)), (~is_through, 1 - passed):
        np.testing.assert_allclose(drawn["weight"][side].sum(0) / len(drawn), expected, atol=1e-3)


def test_translucency_is_matte_on_both_sides(backend):
    lights = direction(np.array([0.9, 0.3, -0.9, -0.3]), np.arange(4))
    found = run(backend, evaluate, [Translucent(0.2, COLOR)], direction(0.5, 0), lights)["value"]
    expected = np.array([[0.2] * 3] * 2 + [COLOR] * 2) * abs(lights[:, 2:]) / np.pi
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_ggx_and_grain_are_compiled_only_where_they_are_used():
    assert needs_of(RoughMetal()).flags == {lobes.BOUNDARIES}
    assert needs_of(Plastic()).flags == {lobes.DELTA, lobes.COATED}
    assert lobes.GGX_BOUNDARIES in needs_of(RoughMetal(distribution="ggx")).flags
    assert lobes.ANISOTROPIC in needs_of(RoughGlass(anisotropy=0.5)).flags


def test_metals_have_names():
    assert RoughMetal.named("Gold", roughness=0.3) == RoughMetal(0.3)
    red, _, blue = albedo(Native(), CoatedMetal.named("copper"), direction(np.ones(1), 0))[0]
    assert red > 1.5 * blue
