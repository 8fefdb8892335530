"""Files of Mitsuba 0.5 and 0.6, which no installed Mitsuba reads as they were meant."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import SceneWarning
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene import indices, materials
from support import mitsuba_xml
from support.mitsuba_ballast import draw
from support.mitsuba_cases import CASES, matte, on_sheet
from support.mitsuba_xml import (
    bsdf,
    emitter,
    move,
    scale,
    shape,
    steps,
    tag,
    texture,
    write_assets,
    write_scene,
)

load = partial(mitsuba_xml.load, version="0.6.0")
material = partial(mitsuba_xml.material, version="0.5.0")


class ByName(dict):
    def __missing__(self, path):
        return path.name.encode().hex()


def digest(scene):
    return Digests(ByName()).of([scene.objects, scene.lights, scene.camera, scene.environment])


def camel_case(xml):
    def renamed(match):
        return re.sub("_(.)", lambda hump: hump[1].upper(), match[0]).replace("Ior", "IOR")

    return re.sub(r'name="\w+"', renamed, xml).replace("<lookat", "<lookAt")


@pytest.mark.parametrize(
    "name",
    [
        "cube",
        "obj flip_normals",
        "spot angles",
        "thinlens",
        "crop",
        "dielectric named",
        "plastic nonlinear",
    ],
)
def test_camel_case_gives_the_same_scene(name):
    write_assets()
    new = sunlit.load(write_scene(*CASES[name]))
    old = sunlit.load(write_scene(*map(camel_case, CASES[name]), version="0.6.0"))
    assert digest(old) == digest(new)


@pytest.mark.parametrize("name", ["cornell-box", "veach-mis"])
def test_the_two_editions_of_real_scenes_agree(data, name):
    folder = data / "scenes/mitsuba" / name
    old, new = (sunlit.load(folder / file) for file in ("scene_v0.6.xml", "scene.xml"))
    assert digest(old) == digest(new)
    assert (old.spp, old.max_depth, old.view) == (new.spp, new.max_depth, new.view)


def test_its_defaults_differ():
    assert load().max_depth == 1
    eta, k = indices.metal("Cu")
    assert material(bsdf("conductor", extEta=2.0)).k == pytest.approx(np.divide(k, 2))
    assert material(bsdf("roughconductor")).eta == pytest.approx(np.divide(eta, 1.000277))
    assert load(emitter("constant", radiance='<spectrum value="2"/>')).environment.radiance == (
        2,
        2,
        2,
    )


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        ('<srgb value="#ff8000"/>', (1, 0.21586, 0)),
        ('<srgb value="0.5"/>', (0.21404,) * 3),
        ('<rgb value="#ff3300" intent="reflectance"/>', (1, 0.2, 0)),
        ('<spectrum value="0.1, 0.2, 0.3"/>', (0.1, 0.2, 0.3)),
        ('<spectrum value="360:0.5, 830:0.5"/>', (0.6025, 0.474, 0.4545)),
        ('<blackbody temperature="6500K" scale="1e-5"/>', (0.44, 0.415, 0.435)),
    ],
)
def test_its_colours(xml, expected):
    assert material(matte(xml)).albedo == pytest.approx(expected, rel=0.01)


def test_what_it_forgives_gets_a_warning():
    with pytest.warns(SceneWarning, match=r'scene.xml:2: unknown or unused property "fooBar"'):
        material(bsdf("diffuse", fooBar=1.0))
    with pytest.warns(SceneWarning, match="scaled down"):
        assert material(matte((2, 1, 0))).albedo == (0.99, 0.495, 0)
    with pytest.warns(SceneWarning, match="--exposure 2"):
        load(tag("sensor", "perspective", tag("film", "ldrfilm", exposure=2.0)))


def test_uvs_are_moved_after_they_are_scaled_and_textures_may_be_scaled():
    def picture(reflectance, version):
        return draw(sunlit.load(write_scene(*on_sheet(matte(reflectance)), version=version)))

    old = texture("checkerboard", color0=0.8, color1=0.1, uscale=2.0, vscale=3.0, uoffset=0.2)
    to_uv = mitsuba_xml.steps(mitsuba_xml.scale(2, 3, 1), mitsuba_xml.move(0.2, 0, 0))
    new = texture("checkerboard", color0=0.4, color1=0.05, to_uv=to_uv)
    halved = texture("scale", old, scale=0.5)
    np.testing.assert_allclose(picture(halved, "0.6.0"), picture(new, "3.0.0"), atol=1e-4)


def test_a_grid_has_lines_of_its_width():
    grid = texture("gridtexture", color0=0.0, color1=1.0, lineWidth=0.125)
    eye = tag(
        "sensor", "orthographic", tag("film", "hdrfilm", tag("rfilter", "box"), width=8, height=8)
    )
    screen = shape(
        "rectangle",
        emitter("area", radiance=grid),
        flipNormals=True,
        toWorld=mitsuba_xml.steps(mitsuba_xml.move(0, 0, 1)),
    )
    expected = np.pad(np.zeros((6, 6)), 1, constant_values=1)
    np.testing.assert_allclose(draw(load(eye, screen))[..., 0], expected, atol=1e-3)


def test_a_bitmap_has_a_gamma_a_channel_and_two_wraps():
    write_assets()
    bitmap = texture("bitmap", filename="alpha.png", gamma=1.0, channel="a", wrapModeV="zero")
    opacity = material(bsdf("mask", matte(0.5), opacity=bitmap)).opacity
    assert opacity.channel == "a"
    assert (opacity.source.colorspace, opacity.source.wrap) == ("linear", ("repeat", "black"))


def test_phong_is_the_sum_of_its_lobes():
    found = material(bsdf("phong", diffuseReflectance=(0.6, 0.3, 0), specularReflectance=0.25))
    assert np.multiply(found.first.albedo, 1 - found.weight) == pytest.approx((0.6, 0.3, 0))
    assert np.multiply(found.second.color, found.weight) == pytest.approx(0.25)
    assert found.second.exponent == 30


def test_a_mixture_keeps_its_weights_and_is_black_for_the_rest():
    found = material(bsdf("mixturebsdf", matte(0.1), matte(0.2), weights="0.3, 0.5"))
    assert found.weight == 0.5
    assert found.first.weight * (1 - found.weight) == pytest.approx(0.3)
    assert found.first.first.albedo == (0, 0, 0)
    assert material(bsdf("difftrans")).transmittance == (0.5, 0.5, 0.5)


@pytest.mark.parametrize(
    ("xml", "kind"),
    [
        (bsdf("roughdiffuse"), materials.Diffuse),
        (bsdf("ward", alphaU=0.1, alphaV=0.3), materials.Blend),
        (bsdf("coating", bsdf("diffuse")), materials.Plastic),
        (
            bsdf("roughcoating", bsdf("roughconductor"), sigmaA=(0.1, 0.2, 0.5)),
            materials.CoatedMetal,
        ),
    ],
)
def test_approximations_say_so(xml, kind):
    with pytest.warns(SceneWarning, match="scene.xml:2: .* is approximated"):
        assert type(material(xml)) is kind


@pytest.mark.filterwarnings("ignore:.*is approximated")
def test_a_coating_loses_what_it_reflects_back_down():
    """Head on, Mitsuba's formula gives albedo (1 - F) (1 - mean F) / ior² and a reflection."""
    coat = bsdf("coating", bsdf("twosided", matte(0.8)), intIOR=1.5, extIOR=1.0)
    eye = tag("sensor", "orthographic", tag("film", "hdrfilm", width=4, height=4))
    sheet = shape("rectangle", coat, toWorld=steps(scale(3), move(0, 0, 1)))
    scene = replace(load(eye, sheet, emitter("constant")), lights=[], spp=1024)
    assert draw(scene).mean() == pytest.approx(0.8 * 0.96 * 0.908 / 2.25 + 0.04, rel=0.01)


@pytest.mark.filterwarnings("ignore:.*is approximated")
def test_a_coating_keeps_a_metals_tint_and_its_index():
    metal = bsdf("roughconductor", eta=2.0, k=3.0, extEta=1.0, specularReflectance=0.25)
    found = material(bsdf("coating", bsdf("twosided", metal, matte(0.5)), intIOR=1.5, extIOR=1.0))
    assert found.back.ior == 1.5
    assert (found.eta[0], found.k[0], found.coat_color[0]) == (3, 4.5, 0.5)


def test_a_scene_with_no_emitter_gets_a_sky():
    with pytest.warns(SceneWarning, match="scene.xml:1: .* gets a sun and a sky"):
        sky = sunlit.load(write_scene(tag("sensor", "perspective"), version="0.6.0")).environment
    stated = emitter("sunsky", scale=2.0, extend=True, sunRadiusScale=15.0)
    np.testing.assert_equal(vars(sky), vars(load(stated).environment) | {"rotation": -120})


def test_a_mirror_turns_an_obj_inside_out_but_not_a_serialized_mesh():
    write_assets()
    placed = {"faceNormals": True, "toWorld": steps(scale(-1, 1, 1))}
    turned, kept = load(
        shape("obj", filename="tent.obj", **placed),
        shape("serialized", filename="4.serialized", **placed),
    ).objects
    np.testing.assert_array_equal(kept.triangles, mitsuba_xml.tent()[1])
    corners = turned.positions[turned.triangles]
    np.testing.assert_allclose(corners, kept.positions[kept.triangles[:, ::-1]], atol=1e-6)


def test_an_mtl_file_means_what_it_does_to_mitsuba():
    library = {
        "a": "Kd 0.5 0.5 0.5\nd 0.25",
        "b": "illum 2\nKs 0.5 0.5 0.5\nNs 20",
        "c": "illum 7",
        "d": "illum 5",
    }
    Path("m.mtl").write_text("".join(f"newmtl {k}\n{text}\n" for k, text in library.items()))
    faces = "".join(f"usemtl {name}\nf 1 2 3\n" for name in library)
    Path("m.obj").write_text(f"mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{faces}")
    a, b, c, d = (each.material for each in load(shape("obj", filename="m.obj")).objects)
    assert (a.albedo[0], a.opacity) == pytest.approx((0.21404, 0.25), abs=1e-5)
    assert a.back.albedo == (0, 0, 0)
    assert (b.weight, b.second.exponent) == pytest.approx((0.21404, 20), abs=1e-5)
    assert (type(c), type(d)) == (materials.Glass, materials.Metal)


def test_an_obj_takes_materials_by_name_or_from_its_library():
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
    Path("two.obj").write_text(
        f"mtllib two.mtl\n{corners}usemtl a\nf 1 2 3\nusemtl Big_B\nf 3 2 1\n"
    )
    Path("two.mtl").write_text("newmtl a\nKd 1 0 0\n")

    def names(*children, **properties):
        return [
            each.material.name
            for each in load(shape("obj", *children, filename="two.obj", **properties)).objects
        ]

    named = bsdf("diffuse", id="own", slot="Big_B")
    assert names(named) == ["own", "a"]
    assert names(named, loadMaterials=False) == ["own", "default"]
    assert names(bsdf("diffuse", id="all")) == ["all"]
    assert names(bsdf("diffuse", id="all", slot="bsdf")) == ["all", "all"]


def test_smoothing_joins_equal_vertices_and_stops_at_creases():
    write_assets()

    def normals(name, **properties):
        [mesh] = load(shape("obj", filename=name, **properties)).objects
        return mesh.normals[mesh.triangles]

    smooth = normals("tent.obj")
    np.testing.assert_allclose(normals("seams.obj"), smooth, atol=1e-6)
    np.testing.assert_allclose(normals("normals.obj", maxSmoothAngle=89.0), smooth, atol=1e-6)
    assert np.ptp(normals("tent.obj", maxSmoothAngle=1.0), axis=1).max() < 1e-6


def test_vertex_colours_come_from_serialized_files_too():
    write_assets()
    xml = shape("serialized", matte(texture("vertexcolors")), filename="4.serialized", shapeIndex=1)
    [mesh] = load(xml).objects
    np.testing.assert_allclose(mesh.colors[:, :3], np.abs(mesh.normals), atol=1e-6)
