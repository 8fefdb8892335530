import math

import numpy as np
import pytest
from models.looking import encoded
from numpy.testing import assert_allclose

from pbrt.files import TRIANGLE, load, material, shape, write
from sunlit import Diffuse, Glass, Mirror, RoughGlass, RoughMetal, SceneWarning
from sunlit.formats.pbrt.coats import Coat
from sunlit.scene.indices import METALS
from sunlit.scene.materials import Blend, Metal, Substrate, ThinGlass, Translucent, Uber
from sunlit.scene.textures import Texture
from support.kernels import Native
from support.textures import values_of

GGX = {"distribution": "ggx_correlated"}
TWO = """MakeNamedMaterial "a" "string type" "diffuse"
    MakeNamedMaterial "b" "string type" "interface"
    Texture "noise" "float" "fbm" Texture "cells" "spectrum" "checkerboard" """
A = Diffuse(name="a")
B = Diffuse(0, opacity=0)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('"diffuse" "color reflectance" [.1 .2 .3]', Diffuse((0.1, 0.2, 0.3))),
        ('"conductor"', Metal(*METALS["metal-Cu"])),
        (
            '"conductor" "spectrum eta" "metal-Au-eta" "spectrum k" "metal-Au-k"',
            Metal(*METALS["metal-Au"]),
        ),
        ('"conductor" "float roughness" 0.0625', RoughMetal(0.5, *METALS["metal-Cu"], **GGX)),
        ('"dielectric" "float eta" 1.33', Glass(1.33, relative=True)),
        (
            '"dielectric" "float roughness" 9e-4 "bool remaproughness" false',
            Glass(1.5, relative=True),
        ),
        (
            '"dielectric" "float uroughness" .375 "float roughness" .125 '
            '"bool remaproughness" "false"',
            RoughGlass(0.5, 1.5, relative=True, anisotropy=0.5, **GGX),
        ),
        ('"thindielectric"', ThinGlass(1.5)),
        (
            '"diffusetransmission" "rgb reflectance" [.1 .1 .25] "float scale" 2',
            Translucent((0.2, 0.2, 0.5), 0.5),
        ),
        ('"mix" "string materials" ["a" "b"] "float amount" 0.25', Blend(A, B, 0.25)),
    ],
)
def test_materials_of_v4(statement, expected):
    assert material(statement, TWO) == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('"matte" "rgb Kd" [.1 .2 .3]', Diffuse((0.1, 0.2, 0.3))),
        ('"mirror"', Mirror(0.9)),
        (
            '"glass" "float index" 2 "rgb Kt" [0 1 0]',
            Glass(2, relative=True, transmission_color=(0, 1, 0)),
        ),
        (
            '"metal" "float roughness" .25 "bool remaproughness" "false"',
            RoughMetal(0.5, *METALS["Cu"], **GGX),
        ),
        ('"translucent" "rgb Kd" [1 1 1] "rgb Ks" [0 0 0]', Translucent(0.5, 0.5)),
        (
            '"uber" "rgb Kt" [0 .5 0] "rgb Kr" [1 1 1] "float index" 4 "float roughness" .25 '
            '"bool remaproughness" "false"',
            Uber(
                0.25,
                0.25,
                0.5,
                4,
                reflection_color=1,
                transmission_color=(0, 0.5, 0),
                relative=True,
            ),
        ),
        (
            '"mix" "string namedmaterial1" "a" "string namedmaterial2" "b" '
            '"rgb amount" [.25 .25 .25]',
            Blend(B, A, 0.25),
        ),
    ],
)
def test_materials_of_v3(statement, expected):
    assert material(statement, TWO, version=3) == expected


def test_v3_s_glossy_materials():
    plastic = material('"plastic" "rgb Ks" [.5 .25 0]', version=3)
    assert plastic.roughness**2 == pytest.approx(0.4618, abs=1e-4)
    assert (plastic.specular_color, plastic.ior) == ((0.5, 0.25, 0), 1 / 1.5)
    substrate = material('"substrate" "rgb Ks" [.04 .08 .2]', version=3)
    assert substrate == Substrate(0.5, (0.04, 0.08, 0.2), plastic.roughness)
    assert material('"uber" "rgb opacity" [.5 .5 .5]', version=3).opacity == 0.5
    disney = material('"disney" "float anisotropic" 0.8333333', version=3)
    widths = disney.roughness**2 * (1 + disney.anisotropy * np.array([1, -1]))
    assert_allclose(widths, (0.5, 0.125), rtol=1e-6)


@pytest.mark.parametrize(
    ("statement", "version"),
    [
        ('"diffusetransmission" "rgb transmittance" [.9 0 0]', 4),
        ('"uber" "rgb Kt" [1 1 1]', 3),
        ('"translucent" "rgb reflect" [1 1 1] "rgb transmit" [1 1 1] "rgb Kd" [1 1 1]', 3),
    ],
)
def test_lobes_that_add_up_to_more_than_all_light_get_a_warning(statement, version):
    with pytest.warns(SceneWarning, match="scaled down"):
        material(statement, version=version)


def test_v3_carries_on_without_a_texture_or_with_the_wrong_type():
    with pytest.warns(SceneWarning, match='"lost"; as in pbrt, the default'):
        assert material('"matte" "texture Kd" "lost"', version=3) == Diffuse(0.5)
    world = f'Material "matte" "rgb Kd" [1 0 0] {TRIANGLE} "float Kd" 0.2'
    assert shape(world, version=3).material == Diffuse((1, 0, 0))


def test_a_coat_s_thickness_may_be_a_texture():
    write("grey.png", encoded([[(102, 102, 102)]]))
    grey = 'Texture "t" "float" "imagemap" "string filename" "grey.png" "string encoding" "linear"'
    coat = '"coateddiffuse" "rgb reflectance" [.8 .4 .1] "rgb albedo" [0 .5 .9] '
    varying = material(f'{coat} "texture thickness" "t"', grey).albedo
    even = material(f'{coat} "float thickness" 0.4').albedo
    assert_allclose(values_of(Native(), varying)[0, :3], even, atol=0.005)


@pytest.mark.parametrize(
    ("image", "outer", "expected"),
    [
        ('"float scale" 4', '"mix" "texture tex2" "t"', 0.5),
        ('"bool invert" true', '"scale" "texture tex" "t" "float scale" 0.5', 0.8),
    ],
)
def test_an_image_is_scaled_then_inverted_then_clamped(image, outer, expected):
    write("grey.png", encoded([[(102, 102, 102)]]))
    textures = f"""Texture "t" "spectrum" "imagemap" "string filename" "grey.png" {image}
        "string encoding" "linear" Texture "outer" "spectrum" {outer}"""
    albedo = material('"diffuse" "texture reflectance" "outer"', textures).albedo
    assert_allclose(values_of(Native(), albedo)[0, :3], expected, atol=1e-6)


def test_a_v3_shape_overrides_its_material():
    world = f'Material "matte" "rgb Kd" [1 0 0] {TRIANGLE} "rgb Kd" [0 1 0] {TRIANGLE}'
    assert [each.material.albedo for each in load(world, version=3).objects] == [
        (0, 1, 0),
        (1, 0, 0),
    ]


@pytest.mark.parametrize(
    ("statement", "version", "inputs"),
    [
        ('"conductor" "texture reflectance" "cells" "texture roughness" "noise"', 4, "k roughness"),
        (
            '"coateddiffuse" "texture reflectance" "cells" "texture uroughness" "noise"',
            4,
            "albedo anisotropy",
        ),
        ('"coatedconductor" "texture interface.roughness" "noise"', 4, "coat_roughness"),
        ('"diffuse" "texture displacement" "noise"', 4, "height_map"),
        (
            '"uber" "texture Ks" "cells" "texture roughness" "noise" "texture bumpmap" "noise"',
            3,
            "specular_color roughness height_map",
        ),
        ('"coatedconductor" "texture thickness" "noise"', 4, "coat_color"),
        ('"translucent" "texture Ks" "cells"', 3, ""),
    ],
)
def test_inputs_take_textures(statement, version, inputs):
    fields = vars(material(statement, TWO, version=version))
    assert all(isinstance(fields[name], Texture) for name in inputs.split())


def test_a_conductor_has_its_reflectance_head_on():
    metal = material('"conductor" "rgb reflectance" [0 0.5 1]')
    index = np.array(metal.eta) + 1j * np.array(metal.k)
    assert_allclose(np.abs((index - 1) / (index + 1)) ** 2, (0, 0.5, 1), atol=5e-4)


def test_a_coat_over_metal():
    coated = material(
        '"coatedconductor" "float thickness" 0.5 "float interface.eta" 1.3 '
        '"float conductor.roughness" 0.0016'
    )
    assert_allclose([coated.roughness, coated.coat_ior, coated.coat_roughness], (0.2, 1.3, 0))
    assert_allclose(coated.coat_color, math.exp(-0.5))


def walked_albedo(coat, base, ior=1.5, count=40_000):
    """Of light that is already under a smooth surface, by pbrt's random walk through the layer."""
    random = np.random.default_rng(3)
    depth = np.zeros(count)
    cosine = np.sqrt(1 - random.random(count) / ior**2)  # Downward.
    weight = np.ones(count)
    escaped = 0
    for _ in range(200):
        depth += cosine * random.exponential(size=count)
        is_down = depth >= coat.thickness
        is_up = depth <= 0
        leaves = is_up & (cosine**2 > 1 - ior**-2)
        escaped += weight[leaves].sum()
        weight *= np.select([is_down, is_up], [base, ~leaves], coat.albedo)
        u = random.random(count)
        cosine = np.select([is_down, is_up], [-np.sqrt(u), -cosine], 2 * u - 1)
        depth = np.clip(depth, 0, coat.thickness)
    return escaped / count


@pytest.mark.parametrize(
    ("thickness", "albedo", "base"), [(0.01, 0, 1), (0.01, 0, 0.5), (0.3, 0, 0.8), (0.5, 0.8, 0.1)]
)
def test_a_coat_s_medium_is_close_to_pbrt_s_random_walk(thickness, albedo, base):
    statement = f'"coateddiffuse" "rgb reflectance" [{base} {base} {base}] '
    statement += f'"float thickness" {thickness} "rgb albedo" [{albedo} {albedo} {albedo}]'
    clear = material(statement).albedo[0]
    trapped = 1 - 1.5**-2
    expected = walked_albedo(Coat(thickness, albedo, 0), base)
    assert clear * (1 - trapped) / (1 - clear * trapped) == pytest.approx(expected, abs=0.006)


def test_a_normal_map_is_linear_and_overrides_displacement():
    write("n.png", encoded([[(128, 128, 255)]]))
    bumpy = material('"diffuse" "string normalmap" "n.png" "texture displacement" "noise"', TWO)
    assert (bumpy.normal_map.colorspace, bumpy.height_map) == ("linear", None)


def test_alpha():
    assert shape(f'{TRIANGLE} "float alpha" 0.25').material.opacity == 0.25
    assert shape(f'{TRIANGLE} "float alpha" 0.25', version=3).material.opacity == 1
    assert isinstance(shape(f'{TWO} {TRIANGLE} "texture alpha" "noise"').material.opacity, Texture)
    assert not load(f'{TRIANGLE} "float alpha" 0 Material "interface" {TRIANGLE}').objects


@pytest.mark.parametrize(
    ("spectrum", "expected"),
    [('"glass-BK7"', 1.5183), ("[300 1.7 900 1.7]", 1.7), ('"glass.spd"', 1.4)],
)
def test_an_index_may_be_a_spectrum(spectrum, expected):
    write("glass.spd", "\ufeff# nm, index\r\n300 1.4\r\n900 1.4\r\n")
    assert material(f'"dielectric" "spectrum eta" {spectrum}').ior == pytest.approx(
        expected, rel=1e-4
    )


def test_colour_spaces():
    wide = 'ColorSpace "aces2065-1"'
    assert_allclose(material('"diffuse" "rgb reflectance" [.5 .5 .5]', wide).albedo, 0.5)
    light = load('ColorSpace "rec2020" LightSource "point" "rgb I" [.6274 .0691 .0164]').lights[0]
    assert_allclose(light.intensity, (1, 0, 0), atol=1e-3)


def test_a_reflectance_above_one_is_clamped():
    with pytest.warns(SceneWarning, match='"Kd" is above 1'):
        assert material('"matte" "rgb Kd" [2 1 0]', version=3) == Diffuse((1, 1, 0))


@pytest.mark.parametrize(
    ("kind", "name"),
    [("glass", "roughness"), ("substrate", "roughness"), ("plastic", "uroughness")],
)
def test_v3_heeds_only_a_material_s_own_names_for_roughness(kind, name):
    with pytest.warns(SceneWarning, match=f'unused parameter "{name}"'):
        given = material(f'"{kind}" "float {name}" 0.7', version=3)
    assert given == material(f'"{kind}"', version=3)


def test_uber_s_roughness_along_v_follows_that_along_u():
    along_u = material('"uber" "float uroughness" 0.7', version=3)
    assert along_u == material('"uber" "float roughness" 0.7', version=3)
