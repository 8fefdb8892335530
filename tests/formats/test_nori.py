import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sunlit.errors import SceneError, SceneWarning
from sunlit.formats import load
from sunlit.formats.xml import elements
from sunlit.scene.camera import BoxFilter, GaussianFilter, MitchellFilter, TentFilter
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Kiss

CAMERA = '<camera type="perspective"/>'


def tag(name, kind, *children, id=None):
    label = f' id="{id}"' if id else ""
    return f'<{name} type="{kind}"{label}>{"".join(children)}</{name}>'


def values(kind, **properties):
    return "".join(f'<{kind} name="{name}" value="{text}"/>' for name, text in properties.items())


def camera(*children):
    return tag("camera", "perspective", *children)


def mesh(*children, filename="tri.obj"):
    return tag("mesh", "obj", values("string", filename=filename), *children)


def kiss(*children):
    return mesh(tag("bsdf", "kazenstandard", *children))


def constant(id, color):
    return tag("texture", "constanttexture", values("color", color=color), id=id)


def to_world(steps):
    return f'<transform name="toWorld">{steps}</transform>'


def document(body):
    """A scene whose `body` starts on line 2."""
    return f"<scene>{'' if '<camera' in body else CAMERA}\n{body}\n</scene>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scène")
    (folder / "my meshes").mkdir()
    for name in ("tri.obj", "my meshes/pièce.obj"):
        (folder / name).write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (folder / "bad.obj").write_text("\nv 0 0 zero\nf 1 1 1")
    return folder


@pytest.fixture(scope="module")
def read(folder):
    def read(content):
        path = folder / "scene.XML"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(str(path))

    return read


def test_defaults(read):
    scene = read(document(mesh()))
    assert (scene.spp, scene.max_depth, scene.integrator) == (64, None, "auto")
    view = scene.camera
    assert (view.width, view.height, view.fov, view.near, view.far) == (1280, 720, 30, 1e-4, 1e4)
    assert view.filter == GaussianFilter()
    (only,) = scene.objects
    assert (only.name, only.material, only.light) == ("tri", Diffuse(0.5), None)


def test_camera(read):
    lens = values("float", fov=45.5, nearClip=0.5, farClip=9)
    pose = to_world('<lookAt origin="0, 0, 5" target="0,0,0" up="0 1 0"/>')
    view = read(document(camera(lens, pose, values("integer", width=32, height=24)))).camera
    assert (view.width, view.height, view.fov, view.near, view.far) == (32, 24, 45.5, 0.5, 9)
    assert_allclose(view.to_world[:3], [[-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, 5]])


@pytest.mark.parametrize(
    ("kind", "properties", "expected"),
    [
        ("box", {}, BoxFilter(0.5)),
        ("tent", {}, TentFilter(1)),
        ("gaussian", {"radius": 3, "stddev": 1}, GaussianFilter(3, 1)),
        ("mitchell", {"radius": 1, "B": 0, "C": 0.5}, MitchellFilter(1, 0, 0.5)),
    ],
)
def test_filters(read, kind, properties, expected):
    scene = read(document(camera(tag("rfilter", kind, values("float", **properties)))))
    assert scene.camera.filter == expected


@pytest.mark.parametrize(
    ("kind", "spp"), [("independent", 1), ("stratified", 16), ("correlated", 16), ("pmj02bn", 16)]
)
def test_samplers(read, kind, spp):
    assert read(document(tag("sampler", kind))).spp == spp
    properties = values("integer", sampleCount=9, seed=7, resolution=3)
    scene = read(document(tag("sampler", kind, properties)))
    assert (scene.spp, scene.seed) == (9, 7)


@pytest.mark.parametrize(
    ("kind", "depth", "expected"), [("path_mis", -1, None), ("path_mats", 0, 0), ("path_ems", 5, 5)]
)
def test_integrators(read, kind, depth, expected):
    properties = values("integer", maxDepth=depth) + values("float", traceBias=0.001)
    scene = read(document(tag("integrator", kind, properties)))
    assert (scene.integrator, scene.max_depth) == (kind.replace("path_mis", "auto"), expected)


@pytest.mark.parametrize("kind", ["dielectric", "roughdielectric"])
@pytest.mark.parametrize("stated", [{}, {"intIOR": 1.33}, {"extIOR": 1.000277}])
def test_glass_is_relative_if_it_states_its_outside(read, kind, stated):
    scene = read(document(mesh(tag("bsdf", kind, values("float", **stated)))))
    assert scene.objects[0].material.relative == ("extIOR" in stated)


def test_each_transform_step_acts_after_the_last(read):
    steps = """<scale value="2"/><translate value="1 0 0"/><rotate axis="0 0 1" angle="90"/>
        <scale value="1, -1, 1"/><matrix value="1 0 0 10  0 1 0 0  0 0 1 0  0 0 0 1"/>"""
    (placed,) = read(document(mesh(to_world(steps)))).objects
    assert_allclose(placed.to_world @ (1, 0, 0, 1), (10, -3, 0, 1))
    assert placed.positions.max() == 1


def test_lights_and_emitters(read):
    power = values("color", color="1 2 3") + values("float", intensity=2)
    shown = values("boolean", lightPrimaryVisibility="True")
    emitter = tag("emitter", "area", values("color", radiance="4,5,6"))
    red = tag("bsdf", "diffuse", values("color", albedo="1 0 0"))
    body = (
        mesh(tag("light", "area", power)) + mesh(tag("light", "area", shown)) + mesh(emitter, red)
    )
    assert [
        (each.light, replace(each.material, name="")) for each in read(document(body)).objects
    ] == [
        (AreaLight((2, 4, 6), visible=False), Diffuse(0)),
        (AreaLight(1, visible=True), Diffuse(0)),
        (AreaLight((4, 5, 6), visible=True), Diffuse((1, 0, 0))),
    ]


def test_kiss(read):
    full = kiss(
        constant("roughness", "0.2 9 9"),
        constant("baseColor", "1 0.5 0"),
        constant("metallic", "0.1"),
        values("float", anisotropy=-0.3, specular=0.4, specularTint=0.55, clearcoat=0.6),
        values("float", clearcoatRoughness=0.7, sheen=0.8, sheenTint=0.9),
    )
    assert [replace(each.material, name="") for each in read(document(full + kiss())).objects] == [
        Kiss((1, 0.5, 0), 0.1, 0.2, -0.3, 0.4, 0.55, 0.6, 0.7, 0.8, 0.9),
        Kiss(),
    ]


def test_a_file_named_twice_is_read_once(read):
    body = mesh(filename="my meshes\\pièce.obj") + mesh(filename="my meshes/../my meshes/pièce.obj")
    first, second = read(document(body)).objects
    assert first.name == "pièce"
    assert first.positions is second.positions


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ("\ufeff", "utf-8"),
        ("", "utf-16"),
        ('<?xml version="1.0" encoding="windows-1252"?>', "cp1252"),
        ('\n\n<?xml version="1.0"?><!DOCTYPE scene><!-- é -->', "utf-8"),
    ],
)
def test_encodings_and_line_ends(read, start, encoding):
    text = start + document(mesh(filename="my meshes/pièce.obj"))
    assert read(text.replace("\n", "\r\n\r\n").encode(encoding)).objects[0].name == "pièce"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (camera(values("float", FOV=9)), r'unknown property "FOV" .* nearest known is "fov"'),
        (kiss(values("float", roughness=1)), r'unknown .* known is <texture id="roughness">'),
        (camera(values("float", fov=9) * 2), 'property "fov" replaces the one on line 2'),
        (mesh(tag("light", "area"), tag("bsdf", "diffuse")), "this mesh's <bsdf> is ignored"),
        (mesh(to_world('<scale value="1" x="2"/>')), 'unknown attribute "x" of <scale>'),
    ],
)
def test_warnings(read, body, message):
    with pytest.warns(SceneWarning, match=f"scene.XML:2: {message}"):
        read(document(body))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            camera(values("float", fov="1.8e2")),
            'fov must be a number above 0 and below 180, not "1.8e2"',
        ),
        (camera(values("float", fov="30,5")), 'fov must be a number, not "30,5"'),
        (camera(values("float", farClip="1e-5")), "farClip must be beyond the near distance"),
        (camera(values("integer", width="6.5")), 'width must be a whole number, not "6.5"'),
        (camera('<float name="fov"/>'), '<float name="fov"> needs the attribute "value"'),
        (camera(to_world('<scale value="0"/>')), "toWorld must be invertible"),
        (camera(values("string", toWorld="")), "toWorld must be a <transform>"),
        (camera(to_world('<lookat origin="1 1 1" target="1 1 1"/>')), "the eye and the target"),
        (CAMERA * 2, f"{CAMERA[:-2]}> repeats the camera on line 2"),
        (tag("sampler", "pmj02bn", values("integer", sampleCount="00")), "sampleCount must be"),
        (tag("integrator", "path_mis", values("integer", maxDepth=-2)), "maxDepth must be"),
        (tag("bsdf", "diffuse"), '<bsdf type="diffuse"> does not belong in <scene>'),
        ("<mesh/>", '<mesh> needs the attribute "type"'),
        (tag("mesh", "obj"), '<mesh type="obj"> needs the property "filename"'),
        (mesh(filename="a\\b.obj"), 'cannot read filename "a\\b.obj": '),
        (mesh(filename=""), 'cannot read filename "": is a folder'),
        (mesh(tag("bsdf", "velvet")), 'unknown bsdf type "velvet"; known: diffuse, '),
        (mesh('bsdf type="diffuse"/>'), "stray text"),
        (
            mesh(to_world('<rotate axis="0,0,0" angle="1"/>')),
            'rotate axis must be a direction, not "0,0,0"',
        ),
        (mesh(to_world('<matrix value="1 2"/>')), 'matrix value must be 16 numbers, not "1 2"'),
        (mesh(to_world('<scale value="1e9"/>' * 50)), "toWorld must be finite"),
        (mesh(to_world("<shear/>")), "<shear> is not a transform step"),
        (mesh(tag("light", "area", values("float", intensity=-1))), "intensity times color must"),
        (mesh(tag("light", "area", values("color", color="nan"))), "color must be"),
        (
            kiss(constant("roughness", "2 0 0")),
            'red channel of roughness must be a number from 0 to 1, not "2 0 0"',
        ),
        (kiss(constant("albedo", "1")), '<texture type="constanttexture" id="albedo"> in <bsdf'),
        ('<float name="a" value="1"><b/></float>', '<b> does not belong in <float name="a">'),
        ("<a></b>", 'malformed XML: mismatched tag in "<a></b>"; <a> from line 2 is still open'),
        ("&secret;", 'malformed XML: undefined entity in "&secret;"'),
        ("<a>" * 100, "<a> passes the nesting limit of 100"),
    ],
)
def test_errors_give_the_line_and_the_value(read, body, message):
    with pytest.raises(SceneError, match=re.escape(f"scene.XML:2: {message}")):
        read(document(body))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", ":1: malformed XML: no element found"),
        ("<scene>\n", ":2: malformed XML: the file ends while <scene> from line 1"),
        ("<svg/>", ":1: the root element must be <scene>, not <svg>"),
        ("<scene/>", ":1: <scene> needs a <camera>"),
        ('\n<!DOCTYPE scene [<!ENTITY a "b">]><scene/>', ":2: .* may not declare XML entities"),
        ('<!DOCTYPE scene SYSTEM "scene.dtd"><scene/>', ":1: .* external DTD"),
        ('<?xml version="1.0" encoding="klingon"?><scene/>', ":1: unknown encoding: klingon"),
        (document(mesh(filename="bad.obj")), 'bad.obj:2: "zero" is not a number'),
        pytest.param(document("\n" * 70_000 + "<a/>"), ":70002: <a> does not", id="long"),
    ],
)
def test_unusable_documents(read, content, message):
    with pytest.raises(SceneError, match=message):
        read(content)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ELEMENTS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(elements, limit, 3)
    with pytest.raises(SceneError, match="the limit"):
        read(document(mesh()))


def test_files_that_are_no_scenes(tmp_path):
    (tmp_path / "folder.xml").mkdir()
    for name, cause in [("a.xml", ""), ("a.blend", "unknown scene"), ("folder.xml", "is a folder")]:
        with pytest.raises(SceneError, match=f"{name}: {cause}"):
            load(tmp_path / name)


SAMPLE = document(
    camera(values("integer", width=64), to_world('<lookat origin="0 1 2" target="0 0 0"/>'))
    + kiss(constant("metallic", "1 0 0"))
    + mesh(tag("light", "area", values("float", intensity=2)), to_world('<scale value="2"/>'))
)
PIECES = re.findall(r'<[^<>="]*>|[\w.]+|.', SAMPLE, re.DOTALL)
JUNK = st.text(max_size=2) | st.sampled_from([*PIECES, "nan", "-1", "1e999", "9" * 400, CAMERA])


@pytest.mark.filterwarnings("ignore::sunlit.errors.SceneWarning")
@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.dictionaries(st.integers(0, len(PIECES) - 1), JUNK, min_size=1, max_size=2))
def test_damage_gives_a_scene_or_a_one_line_error(read, edits):
    try:
        scene = read("".join(edits.get(index, piece) for index, piece in enumerate(PIECES)))
    except SceneError as error:
        message = str(error)
    else:
        assert np.isfinite(scene.camera.to_world).all()
        return
    assert re.fullmatch(r".*scene\.XML:\d+: .+", message)


@pytest.mark.skipif("SUNLIT_DATA" not in os.environ, reason="SUNLIT_DATA names no data folder")
def test_the_scenes_of_nano_kazen_load_without_a_warning():
    paths = sorted(Path(os.environ["SUNLIT_DATA"], "scenes/kazen").rglob("*.xml"))
    assert len(paths) == 23
    for path in paths:
        assert any(each.light for each in load(path).objects)
