"""The compiled materials, each against itself and against known values."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import qmc

import sunlit
from sunlit import (
    Diffuse,
    Glass,
    Kiss,
    Mirror,
    Phong,
    Principled,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
)
from sunlit.compiler.language import Buffer, dispatch, kernel
from sunlit.kernels.materials.bsdf import Evaluation, Scatter, eval_bsdf, sample_bsdf
from sunlit.kernels.materials.lobes import (
    FLAGS,
    IRIDESCENT,
    RECIPES,
    SHEEN,
    Incidence,
    Lobes,
    normalized,
)
from sunlit.kernels.materials.records import FIRST_INPUT_SLOT, Materials
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH, SHARP_WIDTH, only_sharp, sharp_chance
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.recipes import kinds_of
from sunlit.pack.materials import pack_materials
from sunlit.pack.textures import TexturePacker
from support import outsiders  # noqa: F401  A material from outside the package is found too.
from support.kernels import Native
from support.materials import extreme_examples, moderate_examples
from support.optics import airy_reflectance
from support.statistics import assert_follows, direction, uniform_pairs

# Other tests declare odd materials of their own.
KINDS = [kind for kind in kinds_of(sunlit.Material) if "test_" not in kind.__module__]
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
    "phong": Phong((0.9, 0.5, 0.3), 0.2, 0.4, 30, 0.1, 0.2),
    "principled": Principled(
        (0.8, 0.3, 0.1), 0.3, clearcoat=1, clearcoat_roughness=0.4, sheen_color=0.5
    ),
    "principled velvet": Principled(0.05, sheen_color=(1, 0.5, 0.8), sheen_roughness=0.25),
    "principled glass": Principled((0.9, 0.8, 1), roughness=0.7, transmission=0.8),
    "principled sheet": Principled(roughness=0.5, transmission=1, thin_walled=True),
}
VIEWS = {"steep": direction(0.95, 0.3), "slanted": direction(0.5, 2), "grazing": direction(0.2, 4)}

each_material = pytest.mark.parametrize("material", MATERIALS.values(), ids=MATERIALS)
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


@kernel
def above(v: Vec3) -> Vec3:
    return Vec3(v.x, v.y, abs(v.z))


@kernel
def lobes_in(materials: Materials, row: int, outgoing: Vec3, exterior: float) -> Lobes:
    """A view from below stands for the same one from above, on the surface's back."""
    material = materials.table[row]
    first = material.first_slot + FIRST_INPUT_SLOT
    at = Incidence(above(outgoing), outgoing.z > 0.0, exterior)
    return normalized(
        dispatch(RECIPES, material.kind, materials.slots, first, materials.albedos, at)
    )


@kernel
def lobes_of(materials: Materials, row: int, outgoing: Vec3) -> Lobes:
    return replace(lobes_in(materials, row, outgoing, 1.0), sharp_width=SHARP_WIDTH)


@kernel
def evaluate(materials: Materials, row: int, outgoing: Vec3, incoming: Vec3) -> Evaluation:
    return eval_bsdf(lobes_of(materials, row, outgoing), above(outgoing), incoming)


@kernel
def sample(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    return sample_bsdf(lobes_of(materials, row, outgoing), above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def sample_in(materials: Materials, row: int, outgoing: Vec3, u: Vec3, exterior: float) -> Scatter:
    lobes = lobes_in(materials, row, outgoing, exterior)
    return sample_bsdf(lobes, above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def sample_deep(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    lobes = lobes_of(materials, row, outgoing)
    return sample_bsdf(lobes, above(outgoing), Vec2(u.x, u.y), u.z, 10)


@kernel
def sample_sharp(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    lobes = only_sharp(lobes_of(materials, row, outgoing))
    return sample_bsdf(lobes, above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def chance_at(materials: Materials, row: int, outgoing: Vec3, width: float) -> float:
    return sharp_chance(lobes_of(materials, row, outgoing), width)


def run(backend, function, materials, outgoing, last, *constants, limited=True, alone=False):
    """One kernel for all kinds serves all tests, unless the materials are compiled `alone`."""
    others = [] if alone else [kind() for kind in KINDS]
    packed, flags = pack_materials([*materials, *others], TexturePacker(np.zeros(3)))
    if not limited:  # With a faint albedo, KISS has nothing to limit.
        faint = Buffer(np.full_like(packed.albedos.reflection.array, 1e-3))
        packed = replace(packed, albedos=replace(packed.albedos, reflection=faint))
    rows = np.broadcast_to(np.arange(len(materials)), len(last))
    arguments = rows, np.broadcast_to(outgoing, (len(last), 3)), last
    arguments += tuple(np.full(len(last), each) for each in constants)
    return backend.map(
        function, packed, *arguments, flags=flags if alone else flags | {*FLAGS.values()}
    )


def random_triples(count):
    return np.random.default_rng(0).random((count, 3), np.float32)


def albedo(backend, material, views):
    """The share of light that is returned for each view, by quasi-random integration."""
    points = qmc.Sobol(3, seed=0).random(4096)
    drawn = run(
        backend, sample, [material], np.repeat(views, 4096, 0), np.tile(points, (len(views), 1))
    )
    assert np.isfinite(drawn.view(np.float32)).all(), material
    return (
        (drawn["weight"] * drawn["eta"][:, None] ** 2)
        .reshape(len(views), -1, 3)
        .mean(1, dtype=float)
    )


def test_every_public_material_is_found():
    public = [getattr(sunlit, name) for name in sunlit.__all__]
    assert {*KINDS} >= {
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
    np.testing.assert_allclose(drawn["pdf"], found["pdf"], rtol=1e-4)
    np.testing.assert_allclose(drawn["weight"] * found["pdf"][:, None], found["value"], rtol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(drawn["incoming"], axis=1), 1, atol=1e-5)


# Principled, like KISS's energy limit, scales its lobes by their albedo for the view alone.
@pytest.mark.parametrize("name", [name for name in MATERIALS if "principled" not in name])
def test_the_lobes_are_reciprocal(backend, name):
    pairs = (uniform_pairs(2000, seed).T for seed in (0, 1))
    a, b = (direction(0.02 + 0.98 * u, 7 * v) for u, v in pairs)
    forward = run(backend, evaluate, [MATERIALS[name]], a, b, limited=False)["value"] / b[:, 2:]
    backward = run(backend, evaluate, [MATERIALS[name]], b, a, limited=False)["value"] / a[:, 2:]
    np.testing.assert_allclose(forward, backward, rtol=1e-3, atol=1e-7)


def test_rough_refraction_is_reciprocal_up_to_the_indices(backend):
    a, b = (direction(0.1 + 0.9 * u, 7 * v) for u, v in (uniform_pairs(2000, i).T for i in (0, 1)))
    below = (1, 1, -1)
    inward = run(backend, evaluate, [RoughGlass(0.7, 1.5)], a, b * below)["value"] / b[:, 2:]
    outward = run(backend, evaluate, [RoughGlass(0.7, 1 / 1.5)], b, a * below)["value"] / a[:, 2:]
    assert inward.max() > 1
    np.testing.assert_allclose(inward * 1.5**2, outward, rtol=2e-3, atol=1e-4)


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
     {"transmission": 1, "specular": 0.3}, {"transmission": 1, "specular_color": 12}],
    ids=str,
)  # fmt: skip
def test_white_principled_returns_all_light(backend, roughness, inputs):
    found = albedo(backend, Principled(1, roughness=roughness, **inputs), FURNACE_VIEWS)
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
    points = np.tile(qmc.Sobol(3, seed=0).random(4096), (len(cosines), 1))
    views = np.repeat(direction(np.asarray(cosines), 1), 4096, 0)
    drawn = run(backend, sample, [material], views, points)
    return (drawn["weight"] * (drawn["incoming"][:, 2:] > 0)).reshape(-1, 4096, 3).mean(1)


FILM_COSINES = np.array([1, 0.85, 0.7, 0.4, 0.2, 0.1])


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


def clear(ior=1.5, roughness=0, **inputs):
    return Principled(1, roughness=roughness, ior=ior, transmission=1, **inputs)


SOLIDS = {
    "glass": Glass,
    "rough glass": lambda ior: RoughGlass(0.5, ior),
    "phong": lambda ior: Phong(1, 0, 0, 10, 0, 1, ior),
    "smooth principled": clear,
    "rough principled": lambda ior: clear(ior, 0.5),
}
BOTH_SIDES = direction(np.array([1, 0.9, 0.5, 0.1, 0.002, -1, -0.9, -0.5, -0.1, -0.002]), 1)
each_solid = pytest.mark.parametrize("solid", SOLIDS.values(), ids=SOLIDS)


def draw(backend, function, material, views, *constants):
    """A row of quasi-random samples for each view."""
    points = np.tile(qmc.Sobol(3, seed=0).random(4096), (len(views), 1))
    drawn = run(backend, function, [material], np.repeat(views, 4096, 0), points, *constants)
    return drawn.reshape(len(views), -1)


def carried(drawn):
    """Each sample's share of the energy, which refraction does not thin."""
    return drawn["weight"] * drawn["eta"][..., None] ** 2


@each_solid
@pytest.mark.parametrize(("ior", "exterior"), [(1.5, 1.33), (1, 1.5), (1.31, 1.33)])
def test_only_the_ratio_of_the_indices_counts(backend, solid, ior, exterior):
    """A solid in a denser medium is that medium's own surface, seen from the other side."""
    found = draw(backend, sample_in, solid(ior), BOTH_SIDES, exterior)
    views = BOTH_SIDES if ior > exterior else BOTH_SIDES * (1, 1, -1)
    in_air = solid(max(ior, exterior) / min(ior, exterior))
    expected = draw(backend, sample_in, in_air, views, 1.0)
    for measure in carried, lambda drawn: drawn["incoming"]:
        np.testing.assert_allclose(measure(found).mean(1), measure(expected).mean(1), atol=1e-3)


@each_solid
@pytest.mark.parametrize(("ior", "exterior"), [(1, 1.0), (1.33, 1.33), (1.5, 1.501), (1.501, 1.5)])
def test_matched_indices_leave_light_alone(backend, solid, ior, exterior):
    drawn = draw(backend, sample_in, solid(ior), BOTH_SIDES, exterior)
    onward = np.float32(np.column_stack([-BOTH_SIDES[:, :2], -abs(BOTH_SIDES[:, 2])]))
    assert (drawn["incoming"] == onward[:, None]).all()
    assert (drawn["eta"] == 1).all()
    assert (drawn["pdf"] == 0).all()
    np.testing.assert_allclose(drawn["weight"], 1, atol=1e-6)


@pytest.mark.parametrize(("ior", "exterior"), [(1.8, 1.33), (1, 1.2), (1.33, 1.33)])
def test_a_film_between_two_media_follows_airys_sum(backend, ior, exterior):
    material = clear(ior, iridescence=1, iridescence_ior=2.2, iridescence_thickness=250)
    drawn = draw(backend, sample_in, material, direction(FILM_COSINES, 1), exterior)
    found = (drawn["weight"] * (drawn["incoming"][..., 2:] > 0)).mean(1)
    expected = airy_reflectance(FILM_COSINES, exterior, 2.2, ior, 250)
    np.testing.assert_allclose(found, expected, atol=0.015)


@pytest.mark.parametrize("roughness", [0, 0.03])
@pytest.mark.parametrize("ior", [1.01, 1.5, 4])
def test_smooth_principled_is_glass_with_highlights(backend, ior, roughness):
    found = draw(backend, sample, clear(ior, roughness), BOTH_SIDES)
    glass = draw(backend, sample, Glass(ior), BOTH_SIDES)
    is_through = found["incoming"][..., 2] < 0
    passed = (glass["incoming"][..., 2] < 0).mean(1)
    np.testing.assert_allclose(is_through.mean(1), passed, atol=1 / 4096)
    is_delta = is_through | (BOTH_SIDES[:, 2:] < 0)
    assert (found["pdf"][is_delta] == 0).all()
    assert (found["pdf"][~is_delta & (found["weight"][..., 0] > 0)] > 0).all()
    np.testing.assert_allclose(carried(found)[is_delta], 1, atol=1e-6)
    np.testing.assert_allclose(carried(found).mean(1), 1, atol=2e-3)


@pytest.mark.parametrize("roughness", [0.2, 0.5, 1])
@pytest.mark.parametrize("ior", [1.1, 1.5, 4])
@pytest.mark.parametrize("thin_walled", [False, True])
def test_deep_in_a_path_white_rough_glass_has_weights_of_one(backend, thin_walled, ior, roughness):
    drawn = draw(backend, sample_deep, clear(ior, roughness, thin_walled=thin_walled), BOTH_SIDES)
    weights = carried(drawn)
    assert weights.max() < 1.001
    assert weights.mean(1, dtype=float).min() > 0.999


@pytest.mark.parametrize(
    "material",
    [
        clear(3, 1),
        Principled((0.9, 0.4, 0.1), roughness=0.6, transmission=1, specular_color=(9, 3, 1)),
        Principled(0.7, 0.2, 0.8, transmission=0.6, clearcoat=1, iridescence=1),
        Principled((0.2, 0.9, 0.5), roughness=0.7, transmission=1, thin_walled=True),
    ],
)
@pytest.mark.parametrize("cosine", [0.9, 0.2, -0.9, -0.4])
def test_rejection_sends_the_same_light_the_same_way(backend, material, cosine):
    def moments(function):
        drawn = run(backend, function, [material], direction(cosine, 1), random_triples(400_000))
        incoming = drawn["incoming"]
        shapes = np.column_stack([incoming, incoming**2, incoming[:, 2] > 0, incoming[:, 2] < 0])
        return carried(drawn).T.astype(float) @ shapes / len(drawn)

    np.testing.assert_allclose(moments(sample_deep), moments(sample), atol=0.01)


def test_a_smooth_sheet_passes_light_straight_on(backend):
    view = VIEWS["slanted"]
    drawn = draw(backend, sample, clear(thin_walled=True), view[None])
    through = drawn[drawn["incoming"][..., 2] < 0]
    assert len(through) / drawn.size == pytest.approx(1 - 0.0892, abs=1e-3)
    assert (through["incoming"] == -np.float32(view)).all()
    assert (through["eta"] == 1).all()
    assert (through["pdf"] == 0).all()


@pytest.mark.parametrize(
    ("material", "width"),
    [
        (RoughMetal(0.3), 0.09),
        (RoughGlass(0.2), 0.04),
        (Principled(metallic=1, roughness=0.5), 0.25),
        (Kiss(metallic=1, roughness=0.2, anisotropy=-0.5), 0.06),
        (Phong(1, 0, 1, 198, 0, 0), 0.1),
    ],
)
def test_a_lobe_is_sharp_from_its_own_width_on(backend, material, width):
    found = run(backend, chance_at, [material], VIEWS["steep"], width * np.array([0.99, 1.01]))
    np.testing.assert_allclose(found, [0, 1], atol=1e-6)


def test_deltas_are_always_sharp_and_matte_lobes_never(backend):
    velvet = Principled(0.5, specular=0, sheen_color=1, sheen_roughness=0.1)
    materials = [Mirror(), Glass(), clear(roughness=0.1), Diffuse(), velvet, Diffuse(0)]
    widths = np.array([0, 0, CLEAR_WIDTH, 10, 10, 10])
    found = run(backend, chance_at, materials, VIEWS["steep"], widths)
    np.testing.assert_allclose(found, [1, 1, 1, 0, 0, 0], atol=1e-6)


def test_the_sharp_part_of_a_value_is_that_of_the_sharp_lobes(backend):
    view = VIEWS["slanted"]
    incoming = run(backend, sample, [RoughMetal(0.3)], view, random_triples(500))["incoming"]
    coated = Principled(0.8, roughness=0.6, clearcoat=1, clearcoat_roughness=0.2)
    coat = replace(coated, base_color=0, specular=0)
    found, alone = (run(backend, evaluate, [each], view, incoming) for each in (coated, coat))
    assert found["value"].sum() > found["sharp"].sum() > 0
    np.testing.assert_allclose(found["sharp"], alone["value"], rtol=1e-5)


@pytest.mark.parametrize(
    "material",
    [
        Principled((0.8, 0.3, 0.1), 0.5, 0.2, sheen_color=0.3, iridescence=1),
        Principled(0.7, roughness=0.7, transmission=0.5, clearcoat=1),
        Principled((0.9, 0.5, 0.2), roughness=0, transmission=0.5),
        Phong((0.9, 0.5, 0.3), 0.2, 0.4, 30, 0.1, 0.2),
        Phong((0.9, 0.5, 0.3), 0.4, 0.4, 1000, 0, 0),
        RoughPlastic(0.3, 0.2),
        Diffuse(),
    ],
)
def test_sampling_only_the_sharp_lobes_gives_the_sharp_part(backend, material):
    views = np.array([*VIEWS.values()])
    whole, sharp = (draw(backend, each, material, views) for each in (sample, sample_sharp))
    np.testing.assert_array_equal(sharp["sharp"], sharp["weight"])
    np.testing.assert_allclose(sharp["weight"].mean(1), whole["sharp"].mean(1), atol=2e-3)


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
