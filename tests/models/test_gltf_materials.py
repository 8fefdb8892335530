import base64
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.gltf_files import SQUARE_UVS
from models.looking import encoded, facing, shot
from sunlit import AreaLight, Principled, SceneWarning, Unlit

RED = (255, 0, 0)
GREEN = (0, 255, 0)
BLUE = (0, 0, 255)
WHITE = (255, 255, 255)
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]])


def unlit(gltf, slot, **fields):
    gltf.material({"unlit": {}}, pbrMetallicRoughness={"baseColorTexture": slot}, **fields)


def nearest(gltf, pixels, **sampler):
    index = gltf.add("samplers", {"magFilter": 9728} | sampler)
    return gltf.texture(encoded(pixels), sampler=index)


def seen(gltf):
    """The colours at the centres of the square's quarters, against black."""
    return shot(gltf.load(), facing(0, 0, 2, (34, 34)), radiance=1e-6).rgb[8::17, 8::17]


def test_factors_stay_constants(gltf):
    extensions = {
        "ior": {"ior": 1.3},
        "specular": {"specularFactor": 0.4, "specularColorFactor": [2, 1, 0]},
        "transmission": {"transmissionFactor": 0.9},
        "volume": {"thicknessFactor": 1, "attenuationDistance": 3, "attenuationColor": [1, 0.5, 0]},
        "clearcoat": {"clearcoatFactor": 0.7, "clearcoatRoughnessFactor": 0.2},
        "sheen": {"sheenColorFactor": [0, 0.1, 0]},
        "emissive_strength": {"emissiveStrength": 8},
    }
    core = {"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0, "roughnessFactor": 7}
    gltf.material(
        extensions, name="all", pbrMetallicRoughness=core, alphaMode="BLEND",
        emissiveFactor=[1, 0.5, 0], doubleSided=True,
    )  # fmt: skip
    assert gltf.mesh().light == AreaLight((8, 4, 0), two_sided=True, coat=0.7)
    assert gltf.mesh().material == Principled(
        (0.1, 0.2, 0.3), 0, 1, 1.3, 0.4, (2, 1, 0), 0.9, False, (1, 0.5, 0), 3, 0.7, 0.2,
        sheen_color=(0, 0.1, 0), sheen_roughness=0, opacity=0.4, name="all",
    )  # fmt: skip


def test_the_default_material_is_rough_one_sided_metal(gltf):
    expected = Principled(1, 1, 1, thin_walled=True, one_sided=True, name="default")
    assert (gltf.mesh().material, gltf.mesh().light) == (expected, None)


def test_specular_glossiness_keeps_its_reflectance(gltf):
    glossy = {
        "diffuseFactor": [0, 0, 0, 1],
        "specularFactor": [0.9, 0.6, 0.2],
        "glossinessFactor": 0.9,
    }
    gltf.material({"pbrSpecularGlossiness": glossy})
    assert gltf.mesh().material.roughness == pytest.approx(0.1)
    assert_allclose(shot(gltf.load(), facing(0, 0, 1)).rgb.mean(axis=(0, 1)), [0.9, 0.6, 0.2], 0.01)


def test_data_comes_from_its_channel_of_one_shared_linear_image(gltf):
    slot = gltf.texture(encoded(QUARTERS))
    coat = {
        "clearcoatFactor": 1,
        "clearcoatTexture": slot,
        "clearcoatNormalTexture": slot | {"scale": 2},
    }
    core = {"baseColorTexture": slot, "metallicRoughnessTexture": slot}
    gltf.material({"clearcoat": coat}, pbrMetallicRoughness=core)
    material = gltf.mesh().material
    data = material.metallic, material.roughness, material.clearcoat
    assert [each.channel for each in data] == ["b", "g", "r"]
    images = [material.base_color, material.clearcoat_normal_map, *(each.source for each in data)]
    assert [each.colorspace for each in images] == ["srgb"] + ["linear"] * 4
    assert len({id(each.source) for each in images}) == 1
    assert material.clearcoat_normal_strength == 2


@pytest.mark.parametrize("kind", ["png", "webp"])
def test_an_image_in_a_data_uri_is_upright(gltf, kind):
    content = base64.b64encode(encoded(QUARTERS.repeat(4, 0).repeat(4, 1), kind)).decode()
    unlit(gltf, gltf.texture(f"data:image/{kind};base64,{content}"))
    if kind == "webp":
        gltf.json["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
    assert isinstance(gltf.mesh().material, Unlit)
    assert_allclose(seen(gltf), QUARTERS / 255, atol=1e-3)


@pytest.mark.parametrize("angle", [0, 0.4, math.pi / 2, -2])
def test_texture_transforms_follow_the_specification(gltf, angle):
    pixels = 255 * np.indices((2, 2, 2)).reshape(3, 2, 4).transpose(1, 2, 0).repeat(4, 0).repeat(
        4, 1
    )
    transform = {"offset": [0.11, 0.31], "rotation": angle, "scale": [0.7, 1.1]}
    unlit(gltf, nearest(gltf, pixels) | {"extensions": {"KHR_texture_transform": transform}})
    cos = math.cos(angle)
    sin = math.sin(angle)
    t, s = (np.mgrid[:64, :64] + 0.5) / 64 * np.reshape([1.1, 0.7], (2, 1, 1))
    across = 0.11 + cos * s + sin * t
    down = 0.31 - sin * s + cos * t
    expected = pixels[(down % 1 * 8).astype(int), (across % 1 * 16).astype(int)] / 255
    rgb = shot(gltf.load(), facing(0, 0, 2, (64, 64))).rgb
    assert np.mean(rgb.round() == expected) > 0.98


@pytest.mark.parametrize(("mode", "columns"), [(10497, [0, 1]), (33071, [1, 1]), (33648, [1, 0])])
def test_wrapping_on_a_later_uv_set(gltf, mode, columns):
    gltf.attributes["TEXCOORD_2"] = gltf.accessor(SQUARE_UVS + np.float32([1, 0]))
    unlit(gltf, nearest(gltf, QUARTERS, wrapS=mode) | {"texCoord": 2})
    assert_allclose(seen(gltf), QUARTERS[:, columns] / 255, atol=1e-3)


def test_masks_keep_alpha_from_the_cutoff_up(gltf):
    pixels = np.dstack([np.full((2, 2, 3), 255), [[0, 50], [52, 255]]])
    unlit(gltf, nearest(gltf, pixels), alphaMode="MASK", alphaCutoff=0.2)
    assert_allclose(seen(gltf)[..., 0], [[0, 0], [1, 1]], atol=1e-3)


@pytest.mark.parametrize("content", ["lost%20wood.png", b"not a picture"])
def test_an_unusable_texture_leaves_the_plain_colour_and_no_glow(gltf, content):
    slot = gltf.texture(content)
    core = {"baseColorTexture": slot, "baseColorFactor": [1, 0, 0, 1]}
    gltf.material(pbrMetallicRoughness=core, emissiveTexture=slot, emissiveFactor=[1, 1, 1])
    with pytest.warns(SceneWarning, match=r'the texture "(lost wood|images\[0\]).png"') as caught:
        mesh = gltf.mesh()
    assert (mesh.material.base_color, mesh.light, len(caught)) == ((1, 0, 0), None, 1)


@pytest.mark.parametrize("ior", [0, 2.4, 4, 7, 1000])
def test_any_ior_gives_its_head_on_reflectance(gltf, ior):
    tint = np.array([1, 0.7, 0.3])
    specular = {"specularFactor": 0.8, "specularColorFactor": tint.tolist()}
    black = {"baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0}
    gltf.material({"ior": {"ior": ior}, "specular": specular}, pbrMetallicRoughness=black)
    expected = 0.8 * tint * (((ior - 1) / (ior + 1)) ** 2 if ior else 1)
    assert_allclose(shot(gltf.load(), facing(0, 0, 1)).rgb.mean(axis=(0, 1)), expected, 0.01)


@pytest.mark.parametrize("thickness", [0, 0.1])
def test_double_sided_has_no_effect_on_a_volume(gltf, thickness):
    glass = {"transmission": {"transmissionFactor": 1}, "volume": {"thicknessFactor": thickness}}
    surfaces = set()
    for is_double_sided in False, True:
        gltf.material(glass, name="glass", emissiveFactor=[1, 1, 1], doubleSided=is_double_sided)
        surfaces.add((gltf.mesh().material, gltf.mesh().light))
    assert len(surfaces) == (1 if thickness else 2)


def test_a_material_may_use_any_two_uv_sets(gltf):
    slot = gltf.texture(encoded(QUARTERS))
    for number in 1, 2, 3:
        gltf.attributes[f"TEXCOORD_{number}"] = gltf.accessor(SQUARE_UVS + number)
    core = {"baseColorTexture": slot | {"texCoord": 3}}
    gltf.material(pbrMetallicRoughness=core, normalTexture=slot | {"texCoord": 1})
    mesh = gltf.mesh()
    assert (mesh.material.normal_map.uv_set, mesh.material.base_color.uv_set) == (0, 1)
    assert (mesh.uvs[0, 0], mesh.second_uvs[0, 0]) == (1, 3)
    core["metallicRoughnessTexture"] = slot
    with pytest.warns(SceneWarning, match="two UV sets; set 3 stands in"):
        gltf.load()


def test_variants_show_the_default_material(gltf):
    gltf.json["extensionsRequired"] = ["KHR_materials_variants"]
    mappings = [{"material": gltf.add("materials", {"name": "variant"}), "variants": [0]}]
    gltf.primitive["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    gltf.material(name="plain")
    assert gltf.mesh().material.name == "plain"


def test_sheen_and_iridescence(gltf):
    slot = gltf.texture(encoded(QUARTERS))
    sheen = {"sheenColorFactor": [1, 0, 0]}
    film = {"iridescenceFactor": 0.5}
    gltf.material({"sheen": sheen, "iridescence": film})
    gltf.json["extensionsRequired"] = ["KHR_materials_iridescence"]
    plain = gltf.mesh().material
    assert (plain.sheen_roughness, plain.iridescence) == (0, 0.5)
    assert (plain.iridescence_ior, plain.iridescence_thickness) == (1.3, 400)
    sheen |= {"sheenRoughnessFactor": 1, "sheenRoughnessTexture": slot}
    film |= {"iridescenceFactor": 1, "iridescenceTexture": slot, "iridescenceIor": 1.8}
    film |= {"iridescenceThicknessMinimum": 900, "iridescenceThicknessTexture": slot}
    mapped = gltf.mesh().material
    thickness = mapped.iridescence_thickness
    channels = mapped.sheen_roughness, mapped.iridescence, thickness.source
    assert [each.channel for each in channels] == ["a", "r", "g"]
    assert (thickness.low[0], thickness.high[0], mapped.iridescence_ior) == (900, 400, 1.8)


def test_layers_that_are_off_leave_the_material_as_it_is(gltf):
    gltf.material(name="plain")
    plain = gltf.mesh().material
    off = {"sheen": {"sheenRoughnessFactor": 0.2}, "iridescence": {"iridescenceIor": 2}}
    gltf.material(off, name="plain")
    assert gltf.mesh().material == plain


def test_the_coat_lies_over_the_emission(gltf):
    coat = {"clearcoatFactor": 1, "clearcoatTexture": gltf.texture(encoded(QUARTERS))}
    gltf.material({"clearcoat": coat}, emissiveFactor=[1, 1, 1])
    mesh = gltf.mesh()
    assert mesh.light.coat is mesh.material.clearcoat


def test_anisotropy_and_diffuse_transmission(gltf):
    grain = {"anisotropyStrength": 0.6, "anisotropyRotation": math.pi / 2}
    sheet = {"diffuseTransmissionFactor": 0.25, "diffuseTransmissionColorFactor": [1, 0.5, 0]}
    gltf.material({"anisotropy": grain, "diffuse_transmission": sheet})
    gltf.json["extensionsRequired"] = [
        "KHR_materials_anisotropy",
        "KHR_materials_diffuse_transmission",
    ]
    plain = gltf.mesh().material
    assert (plain.anisotropy, plain.anisotropy_rotation, plain.anisotropy_map) == (0.6, 90, None)
    assert (plain.diffuse_transmission, plain.diffuse_transmission_color) == (0.25, (1, 0.5, 0))
    slot = nearest(gltf, QUARTERS)
    grain |= {"anisotropyStrength": 1, "anisotropyTexture": slot}
    sheet.clear()
    sheet |= {"diffuseTransmissionFactor": 1, "diffuseTransmissionTexture": slot}
    sheet["diffuseTransmissionColorTexture"] = slot
    mapped = gltf.mesh().material
    assert (mapped.anisotropy.channel, mapped.diffuse_transmission.channel) == ("b", "a")
    images = mapped.anisotropy_map, mapped.diffuse_transmission_color
    assert [each.colorspace for each in images] == ["linear", "srgb"]
