"""The compiled materials, each against itself and against known values."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    CoatedMetal,
    Diffuse,
    Disney,
    Glass,
    Kiss,
    Mirror,
    Phong,
    Plastic,
    Principled,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
    Substrate,
    Uber,
)
from sunlit.checking.directions import direction, mirrored
from sunlit.checking.measures import both_ways, weight_gaps
from sunlit.kernels.materials.lobes import IRIDESCENT, SHEEN
from sunlit.pack.materials import pack_materials
from sunlit.pack.textures import TexturePacker
from support.kernels import Native
from support.lobes import (
    FILM_COSINES,
    KINDS,
    VIEWS,
    albedo,
    draw,
    evaluate,
    random_triples,
    run,
    sample,
)
from support.materials import extreme_examples, moderate_examples
from support.optics import airy_reflectance
from support.statistics import assert_follows, uniform_pairs

MATERIALS = {
    f"{kind.__name__.lower()} {number}": example
    for kind in KINDS
    for number, example in enumerate(moderate_examples(kind))
} | {
    "kiss": Kiss(),
    "kiss metal": Kiss((0.9, 0.6, 0.2), metallic=1, roughness=0.35),
    "kiss brushed": Kiss(0.7, metallic=0.8, roughness=0.55, anisotropy=0.7),
    "kiss coated": Kiss((0.1, 0.2, 0.6), roughness=0.8, clearcoat=1, clearcoat_roughness=1),
    "kiss cloth": Kiss((0.5, 0.1, 0.1), roughness=1, specular=0, sheen=1),
    "rough metal": RoughMetal(0.5),
    "rough plastic": RoughPlastic((0.1, 0.3, 0.2), 0.45),
    "rough glass": RoughGlass(0.7, 1.5),
    "rough glass from inside": RoughGlass(0.7, 1 / 1.5),
    "ggx metal": RoughMetal(0.5, distribution="ggx", anisotropy=-0.5),
    "ggx glass": RoughGlass(0.7, 1.5, distribution="ggx_correlated", anisotropy=0.4),
    "ggx plastic": Plastic((0.1, 0.3, 0.2), 0.5, distribution="ggx"),
    "smooth plastic": Plastic((0.8, 0.3, 0.2)),
    "phong": Phong((0.9, 0.5, 0.3), 0.2, 0.4, 30, 0.1, 0.2),
    "principled": Principled(
        (0.8, 0.3, 0.1), 0.3, clearcoat=1, clearcoat_roughness=0.4, sheen_color=0.5
    ),
    "principled velvet": Principled(0.05, sheen_color=(1, 0.5, 0.8), sheen_roughness=0.25),
    "principled brushed": Principled(0.8, 1, 0.4, anisotropy=0.6),
    "principled glass": Principled((0.9, 0.8, 1), roughness=0.7, transmission=0.8),
    "principled sheet": Principled(roughness=0.5, transmission=1, thin_walled=True),
}

each_material = pytest.mark.parametrize("material", MATERIALS.values(), ids=MATERIALS)
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def test_every_public_material_is_found():
    public = [getattr(sunlit, name) for name in sunlit.__all__]
    assert {*KINDS, sunlit.Blend} >= {
        kind for kind in public if sunlit.Material in getattr(kind, "__bases__", ())
    }


@pytest.mark.parametrize("kind", KINDS)
def test_the_flags_that_follow_from_a_recipe_leave_out_nothing_that_it_needs(kind):
    for material in kind(), *moderate_examples(kind):
        arguments = Native(), sample, [material], VIEWS["slanted"], random_triples(200)
        alone, together = (run(*arguments, alone=each)["weight"] for each in (True, False))
        np.testing.assert_allclose(alone, together, rtol=1e-4, atol=1e-7)


@each_material
@each_view
def test_samples_follow_the_pdf(backend, material, view):
    drawn = run(backend, sample, [material], view, random_triples(100_000))
    assert_follows(
        drawn["incoming"][drawn["pdf"] > 0],
        len(drawn),
        lambda incoming: run(backend, evaluate, [material], view, incoming)["pdf"],
    )


@each_material
@each_view
def test_the_weight_is_the_value_over_the_pdf(backend, material, view):
    drawn = run(backend, sample, [material], view, random_triples(5000))
    drawn = drawn[drawn["pdf"] > 0]
    found = run(backend, evaluate, [material], view, drawn["incoming"])
    assert weight_gaps(drawn, found).max(initial=0) < 1e-4
    np.testing.assert_allclose(np.linalg.norm(drawn["incoming"], axis=1), 1, atol=1e-5)


# Like KISS's energy limit, these scale their lobes by the view alone. Plastic does so only where it
# is smooth or has a grain. For hair, the view also says where the ray has met the fibre.
BY_VIEW = "hair", "principled", "coatedmetal", "disney", "plastic", "smooth plastic", "uber"


@pytest.mark.parametrize("name", [name for name in MATERIALS if not name.startswith(BY_VIEW)])
def test_the_lobes_are_reciprocal(backend, name):
    pairs = (uniform_pairs(2000, seed).T for seed in (0, 1))
    a, b = (direction(0.02 + 0.98 * u, 7 * v) for u, v in pairs)
    values = functools.partial(run, backend, evaluate, [MATERIALS[name]], limited=False)
    np.testing.assert_allclose(*both_ways(values, a, b), rtol=1e-3, atol=1e-7)


def test_rough_refraction_is_reciprocal_up_to_the_indices(backend):
    a, b = (direction(0.1 + 0.9 * u, 7 * v) for u, v in (uniform_pairs(2000, i).T for i in (0, 1)))
    values = functools.partial(run, backend, evaluate, [RoughGlass(0.7, 1.5)])
    inward, outward = both_ways(values, a, mirrored(b), 1.5)
    assert inward.max() > 1.5**2
    np.testing.assert_allclose(inward, outward, rtol=2e-3, atol=1e-4)


def corners(kind, *fixed, **choices):
    for values in itertools.product(*choices.values()):
        yield kind(*fixed, **dict(zip(choices, values, strict=True)))


ENDS = 0, 1
CORNERS = {
    "kiss": [
        *corners(Kiss, base_color=(1, (0, 0, 1), 0), metallic=ENDS, roughness=ENDS, specular=ENDS,
                 specular_tint=[1], clearcoat=ENDS, sheen=ENDS, sheen_tint=[1]),
        *corners(Kiss, 1, metallic=ENDS, roughness=(0, 0.2, 1), anisotropy=(-1, 0.6, 1),
                 specular=[1], clearcoat=[1], clearcoat_roughness=ENDS, sheen=[1]),
    ],
    "principled": [
        *corners(Principled, 1, metallic=ENDS, roughness=ENDS, ior=(1, 4), transmission=ENDS,
                 clearcoat=ENDS, sheen_color=ENDS),
        *corners(Principled, 0, roughness=ENDS, specular=ENDS, specular_color=(0, 1e4)),
        *corners(Principled, 1, roughness=(0.3, 1), ior=(1.5, 4), transmission=[1], specular=ENDS,
                 specular_color=(0, (1e4, 10, 1))),
        *corners(Principled, 1, roughness=(0.5, 1), ior=(1, 4), transmission=ENDS, iridescence=[1],
                 iridescence_ior=(1.3, 2), iridescence_thickness=(100, 1000)),
    ],
    "coated": [
        *corners(Plastic, 1, roughness=(0, 0.1, 0.4, 1), ior=(1.05, 1.5, 2.4),
                 distribution=("beckmann", "ggx_correlated")),
        *corners(CoatedMetal, roughness=(0, 0.3, 1), eta=[0], k=[10], coat_roughness=(0, 0.3, 1)),
    ],
    "sums": [
        *corners(Substrate, 1, specular_color=(0, 0.04, 0.5, 1), roughness=(0, 0.3, 0.6, 1)),
        *corners(Uber, 1, 1, roughness=(0, 0.1, 0.4, 1), ior=(0.3, 1 / 1.5, 1.02, 1.5, 4)),
    ],
    "disney": [
        *corners(Disney, 1, roughness=(0, 0.4, 1), ior=(1.2, 1.5, 2.4), transmission=ENDS,
                 specular_tint=ENDS, flatness=ENDS),
    ],
    "others": [
        Diffuse(1), Diffuse(0), Mirror(), *corners(Glass, ior=(0.1, 1, 10)),
        *corners(RoughGlass, roughness=ENDS, ior=(0.1, 0.9989, 1, 1.0011, 10)),
        *corners(RoughMetal, roughness=(0, 0.3, 1), eta=(0, 1, 100), k=(0, 100)),
        *corners(RoughPlastic, albedo=(0, 0.5, 1), roughness=ENDS, ior=(0.1, 1, 10)),
        *corners(Phong, 1, diffuse=ENDS, specular=ENDS, exponent=(0, 1e6), mirror=ENDS,
                 transmission=ENDS, ior=(0.5, 1)),
    ],
}  # fmt: skip
CORNERS |= {kind.__name__: extreme_examples(kind) for kind in KINDS}
FURNACE_VIEWS = direction(np.array([1, 0.6, 0.3, 0.1, 0.03, 0.01, 0.001]), np.arange(7) * 0.5)


@pytest.mark.parametrize("kind", CORNERS)
def test_no_corner_of_any_material_gains_energy(backend, kind):
    for material in CORNERS[kind]:
        assert albedo(backend, material, FURNACE_VIEWS).max() <= 1.01, material


@pytest.mark.parametrize("roughness", [0, 0.1, 0.25, 0.5, 0.75, 1])
@pytest.mark.parametrize(
    "inputs",
    [{}, {"metallic": 1}, {"transmission": 1}, {"transmission": 1, "thin_walled": True},
     {"metallic": 0.5, "clearcoat": 1, "clearcoat_roughness": 0.3, "sheen_color": 1},
     {"sheen_color": 1, "sheen_roughness": 0.1}, {"sheen_color": 1, "sheen_roughness": 1},
     {"anisotropy": 0.7}, {"metallic": 1, "anisotropy": 0.4},
     {"diffuse_transmission": 0.4, "subsurface": 0.5},
     {"transmission": 1, "specular": 0.3}, {"transmission": 1, "specular_color": 12}],
    ids=str,
)  # fmt: skip
def test_white_principled_returns_all_light(backend, roughness, inputs):
    found = albedo(backend, Principled(1, roughness=roughness, **inputs), FURNACE_VIEWS)
    np.testing.assert_allclose(found, 1, atol=0.01)


@pytest.mark.parametrize("roughness", [0.1, 0.25, 0.5])
def test_the_strongest_grain_returns_all_light_but_at_grazing_views(backend, roughness):
    found = albedo(backend, Principled(1, 1, roughness, anisotropy=1), FURNACE_VIEWS[:3])
    np.testing.assert_allclose(found, 1, atol=0.01)


def test_the_energy_limit_scales_only_the_channels_that_would_pass_one(backend):
    material = Kiss((1, 0.3, 0.1), roughness=1, specular_tint=0)
    view = direction(0.2, 0)
    incoming = direction(*uniform_pairs(100).T)
    limited, raw = (
        run(backend, evaluate, [material], view, incoming, limited=each) for each in (True, False)
    )
    np.testing.assert_allclose(limited["value"][:, 1:], raw["value"][:, 1:], rtol=1e-5)
    assert albedo(backend, material, view[None])[0, 0] == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("cosine", [1, 0.5, 0.1])
def test_fresnel_terms_are_exact(backend, cosine):
    def reflectance(index):
        root = np.sqrt(index**2 - 1 + cosine**2 + 0j)
        waves = (
            (cosine - root) / (cosine + root),
            (index**2 * cosine - root) / (index**2 * cosine + root),
        )
        return np.mean(np.abs(waves) ** 2, axis=0)

    view = direction(cosine, 1)
    gold = RoughMetal(0)
    expected = reflectance(np.array(gold.eta) + 1j * np.array(gold.k))
    np.testing.assert_allclose(albedo(backend, gold, view[None])[0], expected, rtol=2e-3)
    for ior in (1.5, 1 / 1.5):
        u = np.tile((np.arange(10_000)[:, None] + 0.5) / 10_000, 3)
        incoming = run(backend, sample, [Glass(ior)], view, u)["incoming"]
        assert np.mean(incoming[:, 2] > 0) == pytest.approx(reflectance(ior), abs=2e-4)
        through = incoming[incoming[:, 2] < 0, :2]
        np.testing.assert_allclose(through * ior + view[:2], 0, atol=1e-6)


@pytest.mark.parametrize("roughness", [0.3, 0.6, 1])
def test_sheen_follows_the_formulas_of_gltf(backend, roughness):
    alpha = roughness**2
    rough = np.array([21.5473, 3.82987, 0.19823, -1.97760, -4.32054])
    smooth = np.array([25.3245, 3.32435, 0.16801, -1.27393, -4.85967])
    a, b, c, d, e = rough + (smooth - rough) * (1 - alpha) ** 2

    def hidden(z):
        low, middle, high = (a / (1 + b * x**c) + d * x + e for x in (z, 0.5, 1 - z))
        return np.exp(np.where(z < 0.5, low, 2 * middle - high))

    pairs = (uniform_pairs(500, seed).T for seed in (0, 1))
    views, lights = (direction(0.02 + 0.97 * u, 7 * v) for u, v in pairs)
    halves = views + lights
    sines = np.linalg.norm(halves[:, :2], axis=1) / np.linalg.norm(halves, axis=1)
    fibres = (2 + 1 / alpha) * sines ** (1 / alpha) / (2 * np.pi)
    expected = fibres / (1 + hidden(views[:, 2]) + hidden(lights[:, 2])) / (4 * views[:, 2])
    material = Principled(0, specular=0, sheen_color=(1, 0.5, 0), sheen_roughness=roughness)
    found = run(backend, evaluate, [material], views, lights)["value"]
    np.testing.assert_allclose(found, np.outer(expected, (1, 0.5, 0)), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("roughness", [0.1, 0.3, 1])
def test_sheen_is_sampled_with_even_weights(backend, roughness):
    material = Principled(0, specular=0, sheen_color=1, sheen_roughness=roughness)
    weights = run(backend, sample, [material], VIEWS["grazing"], random_triples(5000))["weight"]
    assert weights.max() < 5 * weights.mean()


def reflected(backend, material, cosines):
    """The share of light that stays on the viewer's side, for each view."""
    drawn = draw(backend, sample, material, direction(np.asarray(cosines), 1))
    return (drawn["weight"] * (drawn["incoming"][..., 2:] > 0)).mean(1)


@pytest.mark.parametrize(("ior", "thickness"), [(1.3, 400), (1.33, 30), (2.2, 250), (1.6, 1500)])
@pytest.mark.parametrize(
    ("inputs", "outside", "inside"),
    [
        ({"base_color": 0}, 1, 1.5),
        ({"base_color": 0.36, "metallic": 1}, 1, 4),
        ({"transmission": 1, "ior": 1}, 1, 1),
        ({"transmission": 1, "ior": 1, "thin_walled": True}, 1, 1),
        ({"transmission": 1, "ior": 1.8}, 1, 1.8),
        ({"transmission": 1, "ior": 1.2}, 1.2, 1),
    ],
    ids=["plastic", "metal", "bubble", "thin bubble", "glass", "glass from inside"],
)
def test_a_film_reflects_the_colours_of_airys_sum(backend, inputs, outside, inside, ior, thickness):
    film = {"iridescence": 1, "iridescence_ior": ior, "iridescence_thickness": thickness}
    views = FILM_COSINES if outside == 1 else -FILM_COSINES
    found = reflected(backend, Principled(roughness=0, **inputs, **film), views)
    expected = airy_reflectance(FILM_COSINES, outside, ior, inside, thickness)
    np.testing.assert_allclose(found, expected, atol=0.015)


def test_a_rough_film_takes_its_colour_from_the_facet(backend):
    """Light that comes straight back has met its facet head on, at any view."""
    material = Principled(0.36, 1, 0.2, iridescence=1, iridescence_ior=1.5)
    views = direction(np.array([1, 0.7, 0.3]), 1)
    found = run(backend, evaluate, [material], views, views)["value"]
    expected = airy_reflectance(np.ones(1), 1, 1.5, 4, 400)
    np.testing.assert_allclose(
        found / found.max(1)[:, None], [expected[0] / expected.max()] * 3, atol=0.03
    )


@pytest.mark.parametrize("inputs", [{}, {"metallic": 1}, {"transmission": 1}], ids=str)
def test_a_film_of_no_thickness_changes_nothing(backend, inputs):
    bare = Principled((0.9, 0.6, 0.2), **inputs)
    filmed = replace(bare, iridescence=1, iridescence_thickness=0)
    np.testing.assert_allclose(
        *(albedo(backend, each, FURNACE_VIEWS) for each in (bare, filmed)), atol=1e-4
    )


@pytest.mark.parametrize("thin_walled", [False, True])
def test_specular_scales_and_tints_what_glass_reflects(backend, thin_walled):
    glass = Principled(1, 0, 0, 2, 0.5, (1, 4, 0), transmission=1, thin_walled=thin_walled)
    head_on = 0.5 * np.array([1, 4, 0]) / 9
    np.testing.assert_allclose(reflected(backend, glass, [1])[0], head_on, atol=2e-3)
    passed = albedo(backend, glass, direction(np.ones(1), 0))[0] - head_on
    np.testing.assert_allclose(passed, 1 - head_on.max(), atol=2e-3)


def test_glass_with_no_specular_still_reflects_past_the_critical_angle(backend):
    glass = Principled(1, roughness=0, specular=0, transmission=1)
    found = reflected(backend, glass, [0.2, -0.9, -0.5])[:, 0]
    np.testing.assert_allclose(found, [0, 0, 1], atol=2e-3)


def test_a_grain_has_the_widths_of_gltf(backend):
    """Light that comes straight back shows the distribution of facets."""
    views = direction(np.cos(0.2), np.array([0, np.pi / 2]))
    material = Principled(1, 1, 0.5, anisotropy=0.6)
    along, across = run(backend, evaluate, [material], views, views)["pdf"]
    alphas = np.array([0.25 + 0.75 * 0.6**2, 0.25])
    facets = 1 / (np.cos(0.2) ** 2 + (np.sin(0.2) / alphas) ** 2) ** 2
    expected = facets / (1 + np.hypot(1, alphas * np.tan(0.2)))
    assert along / across == pytest.approx(expected[0] / expected[1], rel=1e-3)


def test_diffuse_transmission_takes_its_share_of_the_matte_part(backend):
    leaf = Principled(
        0.8, specular=0, diffuse_transmission=0.25, diffuse_transmission_color=(0, 1, 0.5)
    )
    found = run(backend, evaluate, [leaf], VIEWS["steep"], np.array([[0, 0, 1], [0, 0, -1]]))
    np.testing.assert_allclose(np.pi * found["value"], [[0.6] * 3, [0, 0.25, 0.125]], atol=1e-5)


def test_sheen_and_films_are_compiled_only_where_they_are_used():
    def flags(**inputs):
        found = pack_materials([Principled(**inputs)], TexturePacker(np.zeros(3)))[1]
        return found & {SHEEN, IRIDESCENT}

    assert flags(clearcoat=1, transmission=1, metallic=0.5) == set()
    assert flags(sheen_color=(0, 0, 1)) == {SHEEN}
    assert flags(iridescence=1) == flags(iridescence=1, transmission=1) == {IRIDESCENT}


def test_kiss_matches_nano_kazen(backend, data):
    table = np.loadtxt(data / "reference/kiss_values.csv", delimiter=",", skiprows=1)
    materials = [Kiss(row[:3], *row[3:12]) for row in table]
    found = run(backend, evaluate, materials, table[:, 12:15], table[:, 15:18], limited=False)
    np.testing.assert_allclose(found["value"], table[:, 18:], rtol=1e-3, atol=1e-9)
