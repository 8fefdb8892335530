import base64
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from models.looking import (
    SAMPLES,
    areas,
    assert_loads_or_is_refused,
    assert_same_points,
    corners,
    damaged_copies,
    encoded,
    facing,
    placed,
    shot,
)
from sunlit import SceneError, SceneWarning
from sunlit.images.reading import read_pixels

PIXEL = encoded([[[1, 2, 3]]])
BINARY = (SAMPLES / "scene.fbx").read_bytes()


def record(kind, number, name, subkind="", body="", **properties):
    rows = "".join(f'P: "{key}", "", "", "",{x}\n' for key, x in properties.items())
    start = f'{kind}: {number}, "{kind}::{name}", "{subkind}"'
    return f"{start} {{\nProperties70:  {{\n{rows}}}\n{body}\n}}\n"


def uv_layer(number, name, value):
    return f"""LayerElementUV: {number} {{
        Name: "{name}"
        MappingInformationType: "ByVertice"
        ReferenceInformationType: "Direct"
        UV: *8 {{ a: {",".join([str(value)] * 8)} }}
    }}
    Layer: {number} {{
        LayerElement:  {{
            Type: "LayerElementUV"
            TypedIndex: {number}
        }}
    }}
    """


def fbx(objects="", links=(), settings=None, **node):
    """Model 1 holds geometry 2, a square of 100 units. A link is a source, its user and any key."""
    square = """Vertices: *12 {
        a: 0,0,0,100,0,0,100,100,0,
    0,100,0
    }
    PolygonVertexIndex: *4 { a: 0,1,2,-4 }
    """
    square += uv_layer(0, "light", 0.25) + uv_layer(1, "paint", 0.75)
    links = (1, 0), (2, 1), *links
    rows = "".join(f'C: "{"OP" if x[2:] else "OO"}",{str(x)[1:-1]}\n' for x in links)
    return f"""; FBX 7.4.0 project file
FBXHeaderExtension:  {{
    FBXVersion: 7400
}}
{record("GlobalSettings", 0, "", **settings or {})}
Objects:  {{
{record("Model", 1, "Tile", "Mesh", **node)}{record("Geometry", 2, "", "Mesh", square)}{objects}}}
Connections:  {{
{rows.replace("'", '"')}}}"""


def textured(body, key="DiffuseColor", **properties):
    objects = record("Material", 3, "m") + record("Texture", 4, "t", body=body, **properties)
    return objects, [(3, 1), (4, 3, key)]


def test_blenders_fbx_is_its_gltf():
    scenes = [sunlit.load(SAMPLES / name) for name in ("scene.glb", "scene.fbx")]
    meshes = [{(x.name, x.material.name): x for x in each.objects} for each in scenes]
    assert meshes[0].keys() == meshes[1].keys()
    for key, expected in meshes[0].items():
        mesh = meshes[1][key]
        assert_same_points(corners(mesh), corners(expected), 1e-5)
        for name in "roughness", "metallic", "opacity", "specular":
            assert getattr(mesh.material, name) == pytest.approx(getattr(expected.material, name))
    assert meshes[1]["Cube", "Red"].positions is meshes[1]["Copy", "Red"].positions
    assert_allclose(meshes[1]["Cone", "Ghost"].light.radiance, (0.2, 0.1, 0), atol=1e-6)
    unlit = (replace(each, integrator="normals") for each in scenes)  # It compiles sooner.
    first, second = (shot(each, facing(0, 2, 9), 4, ["albedo"]) for each in unlit)
    assert np.abs(first.passes["albedo"] - second.passes["albedo"]).mean() < 0.002


def test_axes_and_units(load):
    settings = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1, "UnitScaleFactor": 2.54}
    (mesh,) = load("a.fbx", fbx(settings=settings)).objects
    assert_allclose(np.ptp(placed(mesh), axis=0), (2.54, 0, 2.54))
    assert placed(mesh)[:, 2].min() == pytest.approx(-2.54)


def test_pivots_pass_to_children_but_geometric_transforms_do_not(load):
    node = {"Lcl Rotation": "0,0,180", "RotationPivot": "50,0,0", "GeometricTranslation": "0,0,700"}
    parent, child = load("a.fbx", fbx(record("Model", 3, "b"), [(3, 1), (2, 3)], **node)).objects
    assert_allclose(placed(parent).min(axis=0), (0, -1, 7), atol=1e-5)
    assert_allclose(placed(child).min(axis=0), (0, -1, 0), atol=1e-5)
    assert areas(child).sum() == pytest.approx(1)


def test_copies_of_a_mesh_have_their_own_materials(load):
    objects = record("Model", 3, "Copy") + record("Material", 4, "a", DiffuseColor="1,0,0")
    objects += record("Material", 5, "a", DiffuseColor="0,0,1", DiffuseFactor=0.5)
    first, second = load("a.fbx", fbx(objects, [(3, 0), (2, 3), (4, 1), (5, 3)])).objects
    assert first.positions is second.positions
    assert_allclose([first.material.albedo, second.material.albedo], [(1, 0, 0), (0, 0, 0.5)])


def test_loose_edges_are_skipped(load):
    content = fbx().replace("*4 { a: 0,1,2,-4 }", "*6 { a: 0,-3,0,1,2,-4 }")
    content = content.replace("ByVertice", "ByPolygonVertex").replace(
        "*8 { a: ", "*12 { a: 9,9,9,9,"
    )
    (mesh,) = load("a.fbx", content).objects
    assert_allclose(areas(mesh), 0.5)
    assert_allclose(mesh.uvs, 0.25)


def test_hidden_nodes_and_coarse_levels_are_not_shown(load):
    objects = record("Model", 3, "Levels", "LodGroup") + record("Model", 4, "Fine")
    objects += record("Model", 5, "Coarse") + record("Model", 6, "Under a hidden one")
    links = (3, 0), (4, 3), (5, 3), (6, 1), (2, 4), (2, 5), (2, 6)
    assert [x.name for x in load("a.fbx", fbx(objects, links, Visibility=0)).objects] == ["Fine"]


def test_an_external_texture_with_its_uv_set_and_transform(load, write):
    image = write("maps/Wood.png", PIXEL)
    names = 'FileName: "C:\\work\\maps\\wood.png"\nRelativeFilename: "gone.png"'
    (mesh,) = load("a.fbx", fbx(*textured(names, UVSet='"paint"', Scaling="2,3,1"))).objects
    assert mesh.material.albedo.scale == (2, 3)
    assert mesh.material.albedo.source.source == image
    assert_allclose(mesh.uvs, 0.75)


def test_blenders_mapping_node(load, write):
    write("a.png", PIXEL)
    content = fbx(*textured('FileName: "a.png"', Scaling="0.5,1,1", Rotation=f"0,0,{-np.pi / 2}"))
    (mesh,) = load("a.fbx", content.replace("7400", '7400\nCreator: "Blender"')).objects
    assert (mesh.material.base_color.scale, mesh.material.base_color.rotation) == ((2, 1), 90)


def test_an_embedded_texture(load):
    first, second = (base64.b64encode(each).decode() for each in (PIXEL[:30], PIXEL[30:]))
    objects, links = textured('FileName: "a.png"')
    objects += record("Video", 5, "v", body=f'Filename: "a.png"\nContent: , "{first}",\n"{second}"')
    (mesh,) = load("a.fbx", fbx(objects, links)).objects
    assert read_pixels(mesh.material.albedo.source).tolist() == [[[1, 2, 3]]]


def test_a_texture_out_of_reach_is_not_opened(load, write):
    secret = write("secret.png", PIXEL)
    with pytest.warns(SceneWarning, match="outside the folders"):
        scene = load("a/b/a.fbx", fbx(*textured(f'FileName: "{secret}"', "EmissiveColor")))
    assert scene.objects[0].light is None


def test_a_physical_material(load):
    inputs = {"base_color": "1,0.5,0,1", "metalness": 1, "roughness": 0.75, "roughness_inv": 1}
    properties = {f"3dsMax|Parameters|{key}": each for key, each in inputs.items()}
    (mesh,) = load("a.fbx", fbx(record("Material", 3, "m", **properties), [(3, 1)])).objects
    assert_allclose(mesh.material.base_color, (1, 0.5, 0))
    assert (mesh.material.metallic, mesh.material.roughness) == (1, 0.25)


def test_only_what_moves_gets_a_warning(load):
    load("a.fbx", fbx(record("AnimationCurve", 3, "", body="KeyValueFloat: *2 { a: 1,1 }")))
    with pytest.warns(SceneWarning, match="animation is not read"):
        load("a.fbx", fbx(record("AnimationCurve", 3, "", body="KeyValueFloat: *2 { a: 1,2 }")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7400", "6100", "version 6100 is too old"),
        ("0,1,2,-4", "0,1,9,-4", "damaged|no meshes"),
        ("*12", "*15", r':\d+: "Vertices" states 15 numbers, but has 12'),
        ("100,100", "100,x", "not a number"),
        ("100,100", "100,1e30", '"Tile": positions'),
    ],
)
def test_errors(load, old, new, message):
    with pytest.raises(SceneError, match=message):
        load("a.fbx", fbx().replace(old, new))


def test_one_damaged_mesh_is_not_left_out_in_silence(load):
    body = "Vertices: *3 { a: 0,0,0 }\nPolygonVertexIndex: *3 { a: 0,1,-3 }"
    objects = record("Model", 3, "Lid") + record("Geometry", 4, "", "Mesh", body)
    with pytest.raises(SceneError, match="damaged"):
        load("a.fbx", fbx(objects, [(3, 0), (4, 3)]))


@pytest.mark.parametrize("content", [BINARY, fbx().encode()], ids=["binary", "text"])
def test_damage(write, load, content):
    for cut in np.linspace(0, 0.99 * len(content), 20).astype(int):
        with pytest.raises(SceneError, match=r"a\.fbx"):
            load("a.fbx", content[:cut])
    for each in damaged_copies(content, 60):
        assert_loads_or_is_refused(write("a.fbx", each))


@pytest.mark.parametrize("name", ["a.fbx", "a.dae", "a.3mf"])
def test_a_missing_extra_is_named(load, monkeypatch, name):
    for module in "assimp_py", "lib3mf":
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SceneError, match=r'pip install "sunlit\[models\]"'):
        load(name, "")
