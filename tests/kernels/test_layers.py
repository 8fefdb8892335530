"""Plastic, coated metal and the rough materials, against Mitsuba and against a random walk."""

import mitsuba
import numpy as np
import pytest

from sunlit import CoatedMetal, Disney, Plastic, RoughGlass, RoughMetal, ThinGlass, Translucent
from sunlit.kernels.materials import lobes
from sunlit.pack.needs import needs_of
from support.kernels import Native
from support.lobes import albedo, draw, evaluate, run, sample
from support.statistics import direction, uniform_pairs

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
