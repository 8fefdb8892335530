"""Materials that combine Sunlit's lobes, or have their own."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import pytest

import sunlit
from sunlit import Point, Vec3
from sunlit.checking.directions import direction
from sunlit.checking.specimens import specimens_of
from sunlit.compiler import cache
from sunlit.kernels.materials.lobes import OWN, SUBSURFACE
from sunlit.kernels.materials.records import BLENDS, SHADERS
from sunlit.pack.needs import needs_of, needs_tangents
from sunlit.pack.optics import is_sharp, optics_of
from sunlit.pack.world import pack_scene
from sunlit.shading import (
    Color,
    Fraction,
    diffuse,
    emission,
    glass,
    glossy,
    lobe,
    metal,
    mirror,
    mix,
    sample_cosine,
    sheen,
    thin_film,
    translucent,
)
from support.shaders import module_of

RED = 0.8, 0.2, 0.1
BLUE = 0.1, 0.3, 0.7
TINT = np.array([0.2, 0.5, 0.3])


@sunlit.material
def matte(albedo: Color = 0.5):
    return diffuse(albedo)


@sunlit.material
def pbr(
    base_color: Color = 0.8, metallic: Fraction = 0, roughness: Fraction = 0.5,
    grain: Fraction = 0, wax: Fraction = 0,
):  # fmt: skip
    return sunlit.Principled(base_color, metallic, roughness, anisotropy=grain, subsurface=wax)


@sunlit.material
def crystal(index: float = 1.5):
    return glass(index)


@sunlit.texture
def stripes(at: Point, color: Color, count: float):
    return color * (at.uv.x * count % 1)


def lambert(outgoing, incoming, color):
    return color / math.pi


def cosine_power(outgoing, incoming, color, power):
    return color * (power + 2) / math.tau * (incoming.z * outgoing.z) ** power


def sample_power(outgoing, u, power):
    z = u.x ** (1 / (power + 1))
    r = math.sqrt(1 - z * z)
    return r * math.cos(math.tau * u.y), r * math.sin(math.tau * u.y), z


def power_density(outgoing, incoming, power):
    return (power + 1) / math.tau * incoming.z**power


def peaked(color, power):
    return lobe(cosine_power, sample_power, power_density, color=color, power=power)


def sample_both_sides(outgoing, u, choice):
    return sample_cosine(u) * (1 if choice < 0.5 else -1)


def density_both_sides(outgoing, incoming):
    return abs(incoming.z) / math.tau


def paper(color):
    return lobe(lambert, sample_both_sides, density_both_sides, color=color / 2, transmits=True)


KINDS = "diffuse", "plastic", "glossy", "film", "metal", "glass", "sheen", "phong", "own", "paper"


def lobes_of(kind, color, roughness):
    if kind == "diffuse":
        return diffuse(color) + translucent(color.bgr * 0.2)
    if kind == "plastic":
        return sunlit.Plastic(color, roughness)
    if kind == "glossy":
        return glossy(color, roughness)
    if kind == "film":
        return thin_film(900 * roughness, roughness=roughness)
    if kind == "metal":
        return metal(color + 0.2, 3, roughness)
    if kind == "glass":
        return glass(1.2 + roughness, roughness, color)
    if kind == "sheen":
        return sheen(color, roughness)
    if kind == "phong":
        return sunlit.Phong(color, 0.2, 0.8, 3 / roughness)
    if kind == "own":
        return peaked(color, 2 / roughness)
    return paper(color)


@sunlit.material
def three(first: Literal[KINDS], second: Literal[KINDS], a: Vec3, b: Vec3, c: Vec3):
    terms = (first, RED, 0.4, a), (second, BLUE, 0.7, b)
    total = lobes_of(first, Vec3(0.5), 0.55) * c
    for i in range(2):
        _, color, roughness, weight = terms[i]
        total += weight * lobes_of(first if i == 0 else second, Vec3(*color), roughness)
    return total


def mean_value(material):
    """The BSDF for some pairs of directions, over many draws."""
    incoming = np.array([direction(z, 2.5 + z) for z in (0.9, 0.6, 0.2, -0.5, -0.9)])
    specimen = specimens_of(material)[0]
    sites = [replace(specimen.site, seed=seed * 1000) for seed in range(400)]
    found = [
        replace(specimen, site=x).evaluate(direction(0.7, 0), incoming)["value"] for x in sites
    ]
    return np.mean(found, axis=0), np.std(found, axis=0) / len(sites) ** 0.5


@pytest.mark.parametrize(
    "pair", [*zip(KINDS, KINDS, strict=True), ("glossy", "film"), ("metal", "glass")], ids="+".join
)
def test_a_sum_of_lobes_has_the_sum_of_their_values(pair):
    weights = TINT, 0.3, TINT[::-1]
    alone = [
        three(*pair, *(each if i == j else 0 for j, each in enumerate(weights))) for i in range(3)
    ]
    expected = sum(mean_value(each)[0] for each in alone)
    found, error = mean_value(three(*pair, *weights))
    assert expected.max() > 0.001
    assert (np.abs(found - expected) <= 4 * error + 1e-4 * expected).all()


@pytest.mark.parametrize("kind", ["glossy", "metal", "sheen", "own", "paper"])
def test_scaled_lobes_have_scaled_values(kind):
    whole, _ = mean_value(three(kind, kind, 1, 0, 0))
    np.testing.assert_allclose(mean_value(three(kind, kind, TINT, 0, 0))[0], whole * TINT, 1e-4)


@sunlit.material
def layered(color: Color = RED, power: float = 6):
    return 0.3 * peaked(color, power) + 0.3 * paper(color) + metal(0.2, 3, 0.4) / 4


def test_own_lobes_pass_the_checks_beside_built_in_ones():
    assert sunlit.check(layered())


def test_lobes_are_drawn_only_where_they_cannot_be_kept_apart():
    @sunlit.material
    def roomy(t: float = 0.5):
        matte = diffuse(t) + diffuse(0.1) + mirror(t) + mirror(0.1) + glass(1 + t)
        return matte + mix(glossy(RED, t), glossy(BLUE, 0.1), t) + sheen(t)

    @sunlit.material
    def crowded(t: float = 0.5):
        return sheen(t, 0.2) + sheen(t, 0.6)

    assert BLENDS not in needs_of(roomy()).flags | needs_of(layered()).flags
    assert BLENDS in needs_of(crowded()).flags


def showroom(ball, block, floor):
    objects = [
        sunlit.Sphere((-1, 1, 0), 1, material=ball),
        sunlit.Box(material=block, to_world=sunlit.translate((1.2, 1.01, 0))),
        sunlit.Sphere((0, -100, 0), 100, material=floor),
    ]
    return sunlit.Scene(
        objects,
        camera=sunlit.Camera(sunlit.look_at((0, 3, 7), (0, 1, 0)), width=32, height=24),
        lights=[sunlit.PointLight((2, 6, 2), 60)],
        environment=sunlit.Environment(0.3),
    )


def test_copies_of_built_in_materials_give_the_same_picture(device):
    checker = sunlit.Checker(RED, BLUE)
    theirs = showroom(pbr(checker, 0.4, 0.3, name="ball"), crystal(1.4), matte(0.6))
    ours = showroom(sunlit.Principled(checker, 0.4, 0.3), sunlit.Glass(1.4), sunlit.Diffuse(0.6))
    found, expected = (sunlit.render(each, spp=8, device=device) for each in (theirs, ours))
    np.testing.assert_allclose(found.rgb, expected.rgb, rtol=1e-5, atol=1e-6)


def test_parameters_are_data():
    scenes = (
        showroom(pbr(RED, 0, 0), crystal(1.4), matte(0)),
        showroom(pbr(0, 1, 0.6, 0.5), crystal(1.1), matte(BLUE)),
    )
    first, second = (pack_scene(each).flags for each in scenes)
    assert first == second


def test_a_costly_layer_is_compiled_only_while_it_is_used():
    scenes = (showroom(pbr(wax=wax), matte(), matte()) for wax in (0, 0.5))
    assert [SUBSURFACE in pack_scene(each).flags for each in scenes] == [False, True]


def test_changing_a_parameter_compiles_nothing(monkeypatch):
    def scene(color, metallic):
        ball = sunlit.Sphere(material=pbr(stripes(color, metallic), metallic))
        return sunlit.Scene(ball, integrator="path_mis")

    first = sunlit.render(scene(0, 0), width=8, spp=1).rgb
    monkeypatch.setattr(cache, "cached", lambda *_: pytest.fail("it compiled"))
    second = sunlit.render(scene(RED, 0.7), width=8, spp=1).rgb
    assert not np.allclose(first, second)


def test_other_scenes_compile_none_of_it():
    scene = showroom(sunlit.Principled(), sunlit.Glass(), sunlit.Diffuse())
    assert not pack_scene(scene).flags & {SHADERS, OWN}


def test_glass_within_a_shader_fills_its_solid_and_casts_caustics():
    @sunlit.material
    def misty(at: Point, index: float = 1.3):
        return mix(glass(index), diffuse(0.5), at.uv.x)

    assert (optics_of(misty()).fills_solids, optics_of(misty(1.7)).ior) == (True, 1.7)
    assert is_sharp(misty())
    assert not is_sharp(matte())


@sunlit.material
def own_matte(color: Color):
    return lobe(lambert, color=color)


def test_an_own_lobe_renders_as_the_built_in_one_that_it_equals(device):
    """With shadow rays, photons through the glass, and the albedo pass."""
    glass = sunlit.Glass(1.4)
    scenes = (showroom(kind(RED), glass, kind(0.6)) for kind in (own_matte, sunlit.Diffuse))
    found, expected = (sunlit.render(x, spp=64, device=device, passes=["albedo"]) for x in scenes)
    np.testing.assert_allclose(found.rgb.mean((0, 1)), expected.rgb.mean((0, 1)), rtol=0.02)
    np.testing.assert_allclose(found.passes["albedo"], expected.passes["albedo"], atol=1e-5)


def test_a_mixture_that_draws_its_lobes_renders_as_a_blend():
    @sunlit.material
    def two_glasses(t: float = 0.3):
        return mix(glass(1.2), glass(1.9, color=RED), t)

    @sunlit.material
    def two_metals(t: float = 0.6):
        return mix(metal(RED, 1, 0.3), metal(BLUE, 3, 0.7), t)

    glasses = sunlit.Blend(sunlit.Glass(1.2), sunlit.Glass(1.9, transmission_color=RED), 0.3)
    first, second = (
        sunlit.RoughMetal(*each, distribution="ggx") for each in [(0.3, RED, 1), (0.7, BLUE, 3)]
    )
    metals = sunlit.Blend(first, second, 0.6)
    scenes = showroom(two_glasses(), two_metals(), two_metals()), showroom(glasses, metals, metals)
    found, expected = (sunlit.render(each, spp=256).rgb.reshape(3, 8, 4, 8, 3) for each in scenes)
    np.testing.assert_allclose(found.mean((1, 3)), expected.mean((1, 3)), rtol=0.05)


@pytest.mark.parametrize(
    ("value", "is_turnable"),
    [
        ("o.z * i.z * k", True),
        ("normalize(o + i).z ** k + dot(reflect(o), i)", True),
        ("dot(o.xy, i.xy) / (length(o.xy) * max(k, length(i.xy))) + (o.x**2 + o.y**2)", True),
        ("sum(dot(o, i) ** n for n in range(3)) if o.z > k else 0", True),
        ("o.x * i.x + o.y * o.y", False),
        ("o.x**2 * k + o.y**2", False),
        ("o.x**2 - o.y**2", False),
        ("o.x**4 + o.y**4", False),
        ("length(o * Vec3(1, 2, 1))", False),
        ("length(o + Vec3(k, k, 0))", False),
        ("1 if i.y > 0 else 0", False),
        ("noise(i)", False),
        ("abs(i)", False),
        ("i", False),
    ],
)
def test_only_a_lobe_that_may_have_a_grain_gets_tangents(value, is_turnable):
    source = f"""
        import sunlit
        def value(o, i, k): return {value}
        @sunlit.material
        def own(k: float): return lobe(value, k=k)
    """
    assert needs_tangents(module_of(source).own(2)) != is_turnable


def nonsense(outgoing, incoming, zero):
    return Vec3(zero / zero, -1, 0.1)


def lost(outgoing, u, zero):
    return Vec3(zero / zero) if u.x < 0.5 else sample_cosine(u)


def negative(outgoing, incoming):
    return incoming.x


@sunlit.material
def painted(at: Point, image: sunlit.ImageTexture, zero: float = 0):
    if at.position.y > 11:
        return emission(image(at.uv) * 3)
    bad = Vec3(zero / zero, -1, zero)
    return diffuse(bad) + glossy(1, bad.x) * bad + lobe(nonsense, lost, negative, zero=zero)


def test_a_material_reads_its_point_and_cannot_poison_the_picture():
    material = painted(np.array([[[1.0, 0, 0], [0, 0.5, 0]]]), opacity=0.999999)
    material = replace(material, image=replace(material.image, nearest=True))
    wall = sunlit.Rectangle(material=material, to_world=sunlit.translate((5, 11, 0)))
    camera = sunlit.Camera(sunlit.look_at((5, 11, 1), (5, 11, 0)), fov=30, width=8, height=8)
    scene = sunlit.Scene(wall, camera=camera, environment=sunlit.Environment(1))
    result = sunlit.render(scene, spp=16, integrator="path_mis")
    np.testing.assert_allclose(result.rgb[0, [0, -1]], [[3, 0, 0], [0, 1.5, 0]], atol=1e-4)
    assert result.stats.nonfinite_samples == 0
    assert (result.rgb[-1, :, :2] == 0).all()
    assert (result.rgb[-1, :, 2] > 0).all()
