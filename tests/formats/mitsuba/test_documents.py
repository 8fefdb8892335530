"""Parameters, includes, references, search paths and settings."""

import json
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import SceneError, SceneWarning
from support import commands
from support.mitsuba_xml import (
    bsdf,
    emitter,
    load,
    material,
    move,
    shape,
    steps,
    tag,
    texture,
    write_assets,
    write_obj,
    write_scene,
)


def default(name, value):
    return f'<default name="{name}" value="{value}"/>'


def ball(radius):
    return shape("sphere", f'<float name="radius" value="{radius}"/>')


def radii(scene):
    return [each.radius for each in scene.objects]


def test_the_first_value_and_the_longest_name_win():
    parts = default("r", 2), default("r", 3), default("rr", 4), ball("$r"), ball("$rr"), ball("$r5")
    assert radii(load(*parts)) == [2, 4, 25]
    assert radii(load(*parts, defines={"r": 7})) == [7, 4, 75]


def test_a_value_may_be_a_colour_and_a_dollar_may_be_escaped():
    xml = shape("cube", bsdf("diffuse", reflectance='<rgb value="$tint"/>'), id=r"\$5")
    [cube] = load(xml, defines={"tint": (0.25, 0.5, 1)}).objects
    assert cube.material.albedo == (0.25, 0.5, 1)
    assert cube.name == "$5"


def test_values_that_nothing_uses_get_a_warning():
    with pytest.warns(SceneWarning, match=r"no parameter \$sp;"):
        load(default("spp", 4), defines={"sp": 1})
    write_obj("tent.obj")
    with pytest.warns(SceneWarning, match="only Mitsuba and USD scenes have parameters"):
        sunlit.load("tent.obj", defines={"spp": 1})


def test_a_batch_is_made_again_for_other_values():
    film = tag("film", "hdrfilm", '<integer name="width" value="$w"/>', height=2)
    write_scene(default("w", 2), tag("sensor", "perspective", film), emitter("constant"))

    def run(*options):
        said = commands.sunlit(
            "batch", "scene.xml", "-o", "out", "--device", "cpu", *options
        ).output
        [manifest] = Path("out").glob("*/transforms.json")
        return "skipped" if "1 skipped" in said else "done", json.loads(manifest.read_text())["w"]

    assert run("-D", "w=3") == ("done", 3)
    assert run("-Dw=3") == ("skipped", 3)
    assert run() == ("done", 2)
    assert "NAME=VALUE" in commands.sunlit("render", "scene.xml", "-D", "w", status=2).output


def test_references_may_come_first_be_nested_or_be_aliases():
    scene = load(
        shape("cube", '<ref id="inner"/>'),
        bsdf("twosided", bsdf("diffuse", reflectance=0.25, id="inner"), id="outer"),
        '<alias id="outer" as="other"/>',
        shape("cube", '<ref id="other" name="bsdf"/>'),
        shape("cube", '<ref id="outer"/>'),
    )
    inner, other, outer = (each.material for each in scene.objects)
    assert inner.albedo == outer.albedo == (0.25, 0.25, 0.25)
    assert inner.back.albedo == (0, 0, 0)
    assert other is outer
    assert outer.back is None


def test_included_files_share_ids_and_parameters_but_keep_their_versions():
    old = shape(
        "sphere",
        '<ref id="red"/>',
        '<float name="radius" value="$r"/>',
        toWorld=steps(move(1, 2, 3)),
    )
    write_scene(old, default("late", 5), version="0.6.0", name="parts/old.xml")
    Path("parts/red.xml").write_text(bsdf("diffuse", reflectance=(1, 0, 0), id="red"))
    includes = (f'<include filename="parts/{name}.xml"/>' for name in ("old", "red", "old"))
    scene = load(default("r", 2), *includes, ball("$late"))
    assert radii(scene) == [2, 2, 5]
    assert scene.objects[1].center.tolist() == [1, 2, 3]
    assert scene.objects[1].material.albedo == (1, 0, 0)


@pytest.mark.parametrize(
    ("version", "counts"), [("0.6.0", [6, False, 15, 6]), ("3.0.0", [15, 15, 15, 6])]
)
def test_files_are_found_by_the_latest_path_then_beside_the_scene_then_beside_an_include(
    version, counts
):
    for folder in "a", "b", "parts":
        Path(folder).mkdir()
    write_obj("tent.obj")
    write_obj("a/tent.obj", has_uvs=False)
    write_obj("b/tent.obj", has_seams=True)
    write_obj("parts/own.obj")
    write_scene(shape("obj", filename="own.obj"), name="parts/part.xml")
    tent = shape("obj", filename="tent.obj")
    paths = [f'<path value="{name}"/>' for name in "ab"]
    parts = tent, paths[0], tent, paths[1], tent, '<include filename="parts/part.xml"/>'
    scene = load(*parts, emitter("constant"), version=version)
    assert [each.uvs is not None and len(each.uvs) for each in scene.objects] == counts


def test_a_file_may_be_named_from_the_folder_above_or_in_full(tmp_path):
    Path("project/assets").mkdir(parents=True)
    write_obj("project/assets/tent.obj")
    for name in "assets/tent.obj", str(tmp_path / "project/assets/tent.obj"):
        file = write_scene(
            shape("obj", filename=name), tag("sensor", "perspective"), name="project/scenes/s.xml"
        )
        assert len(sunlit.load(file).objects) == 1


@pytest.mark.parametrize("name", ["../../elsewhere/tent.obj", "C:\\Work\\tent.obj", "/a/tent.obj"])
def test_a_file_that_stands_in_for_another_is_named(name):
    write_obj("tent.obj")
    with pytest.warns(SceneWarning, match='scene.xml:2: .*"tent.obj" is read in its place'):
        load(shape("obj", filename=name))


@pytest.mark.parametrize(
    ("part", "cause", "objects"),
    [
        (shape("sphere", radius=0.0), "no size, and is left out", 0),
        (shape("cylinder", p1='<point value="0 0 0"/>'), "one point, and is left out", 0),
        (
            shape("cube", bsdf("conductor", k='<spectrum filename="data/ior/Au.k.spd"/>')),
            "table",
            1,
        ),
        (shape("cube", bsdf("principled", sheen=2.0)), "sheen is above 1", 1),
        (
            shape("cube", bsdf("mask", bsdf("diffuse")))
            + tag("integrator", "path", hide_emitters=True),
            "hides its emitters",
            1,
        ),
        (
            shape("cube", bsdf("thindielectric")) + tag("integrator", "volpath", max_depth=3),
            "crossing thin glass counts",
            1,
        ),
    ],
)
def test_what_differs_from_mitsuba_gets_a_warning(part, cause, objects):
    with pytest.warns(SceneWarning, match=cause):
        assert len(load(part).objects) == objects


@pytest.mark.parametrize(
    ("kind", "bounces"), [("prb", 5), ("direct_projective", 1), ("ptracer", None)]
)
def test_other_integrators_keep_their_default_depths(kind, bounces):
    with pytest.warns(SceneWarning, match="unknown"):
        assert load(tag("integrator", kind)).max_depth == bounces


def test_files_out_of_reach_are_not_read(tmp_path):
    write_obj("far.obj")
    for name in "../../far.obj", str(tmp_path / "far.obj"):
        file = write_scene(
            '<path value="../../far"/>', shape("obj", filename=name), name="a/b/s.xml"
        )
        with (
            pytest.warns(SceneWarning, match="not searched"),
            pytest.raises(SceneError, match=r"s.xml:3: .*outside"),
        ):
            sunlit.load(file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_scene_as_windows_saves_it(encoding):
    Path("Modèles").mkdir()
    write_obj("Modèles/Théière.obj")
    file = write_scene(
        tag("sensor", "perspective"), shape("obj", filename=r"MODÈLES\théière.OBJ", id="é")
    )
    file.write_text(f'<?xml version="1.0"?>\n{file.read_text("utf-8")}', encoding, newline="\r\n")
    [mesh] = sunlit.load(file).objects
    assert mesh.name == "é"
    assert len(mesh.triangles) == 5


def test_definitions_that_nothing_uses_change_nothing():
    hair = shape("shapegroup", shape("linearcurve", filename="none.txt"), id="wig")
    unused = tag("medium", "homogeneous", id="fog"), bsdf("measured", id="x"), hair
    assert load(*unused, emitter("area", id="glow"), texture("bitmap", id="t")).objects == ()


def test_the_defaults():
    scene = load(shape("cube"), shape("cube", emitter("area")))
    camera = scene.camera
    assert (camera.width, camera.height, camera.near, camera.far) == (768, 576, 0.01, 1e4)
    assert camera.filter == sunlit.GaussianFilter(2, 0.5)
    assert np.hypot(*camera.half_size()) == pytest.approx(np.hypot(18, 12) / 50)
    assert (scene.spp, scene.max_depth, scene.environment) == (4, None, None)
    assert [each.material.albedo[0] for each in scene.objects] == [0.5, 0]


def test_the_first_sensor_counts_and_with_none_the_objects_are_framed():
    assert load(tag("sensor", "orthographic"), tag("sensor", "distant")).camera.ortho_width == 2
    with pytest.warns(SceneWarning, match="no <sensor>"):
        assert sunlit.load(write_scene(shape("cube"))).camera is None


def test_unknown_samplers_and_integrators_get_a_note_and_keep_their_settings():
    sensor = tag("sensor", "perspective", tag("sampler", "blue", sample_count=9, hue=3))
    wrapper = tag("integrator", "aov", tag("integrator", "path", max_depth=5), aovs="d:depth")
    with pytest.warns(SceneWarning) as notes:
        scene = load(wrapper, sensor)
    assert (scene.spp, scene.max_depth) == (9, 4)
    assert [str(each.message).partition(" is")[0] for each in notes] == [
        'scene.xml:2: <integrator type="aov">',
        'scene.xml:3: <sampler type="blue">',
    ]


def test_alpha_shows_only_where_no_environment_does():
    sensor = tag("sensor", "perspective", tag("film", "hdrfilm", pixel_format="rgba"))
    hiding = tag("integrator", "path", hide_emitters=True)
    assert load(sensor).transparent
    assert not load(sensor, emitter("constant")).transparent
    assert load(sensor, emitter("constant"), hiding).transparent


def test_spectra_that_only_a_spectral_mitsuba_reads():
    def light(xml):
        return np.array(load(emitter("constant", radiance=xml)).environment.radiance)

    ramp = light('<spectrum value="400:0, 700:1"/>')
    regular = tag("spectrum", "regular", wavelength_min=400, wavelength_max=700, values="0, 0.5, 1")
    assert light(regular) == pytest.approx(ramp)
    assert light(
        tag("spectrum", "irregular", wavelengths="400, 700", values="0, 1")
    ) == pytest.approx(ramp)
    # By Planck's law, 6,500 K gives 4.27e4 W/(m² sr nm) in the green, and is nearly white.
    assert light(tag("spectrum", "blackbody", temperature=6500.0)) == pytest.approx(
        4.27e4, rel=0.05
    )


def test_a_file_that_is_named_twice_shares_its_arrays():
    write_assets()
    for kind, name in ("obj", "tent.obj"), ("ply", "tent.ply"), ("serialized", "4.serialized"):
        first, second = load(
            *(shape(kind, filename=name, to_world=steps(move(x, 0, 0))) for x in (0, 5))
        ).objects
        assert all(
            getattr(first, each) is getattr(second, each)
            for each in ("positions", "normals", "uvs")
        )


def test_rays_skip_a_gap_only_behind_what_they_can_cross():
    far = steps(move(0, 0, 3))
    glass, matte = load(shape("cube", bsdf("dielectric"), to_world=far), shape("cube")).objects
    assert glass.gap == pytest.approx(4 * 1500 * 2**-24)
    assert matte.gap == 0
    assert (
        load(shape("cube", bsdf("dielectric"), to_world=steps(move(1e4, 0, 0)))).objects[0].gap == 0
    )


def test_a_material_is_named_by_its_id_or_its_line():
    assert material(bsdf("diffuse", id="paint")).name == "paint"
    assert material(bsdf("plastic")).name == "plastic (line 2)"


def test_xml_may_be_as_loose_as_mitsuba_allows():
    file = write_scene(
        "<!------ Use --spp,\n <!-- or Größe ------>",
        shape("cube", id="Salt & Pepper &amp; Co") + ">",
        tag("sensor", "perspective"),
    )
    file.write_bytes(file.read_text("utf-8").encode("latin-1"))
    with pytest.warns(SceneWarning, match='scene.xml:4: stray text ">"'):
        assert sunlit.load(file).objects[0].name == "Salt & Pepper & Co"
