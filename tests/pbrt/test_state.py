import gzip

import numpy as np
import pytest
from models.looking import placed
from numpy.testing import assert_allclose

import sunlit
from pbrt.files import GLOW, TRIANGLE, area_vectors, load, material, shape, write
from sunlit import Diffuse, SceneWarning

RED = 'Material "diffuse" "rgb reflectance" [1 0 0]'


@pytest.mark.parametrize(
    ("transforms", "expected"),
    [
        ("Translate 1 2 3 Scale 2 2 2", (3, 2, 3)),
        ("Scale 2 2 2 Translate 1 2 3", (4, 4, 6)),
        ("Rotate 90 0 0 5", (0, 1, 0)),
        ("Scale 9 9 9 Transform [0 1 0 0  -1 0 0 0  0 0 1 0  4 5 6 1]", (4, 6, 6)),
        ("Scale 2 2 2 ConcatTransform [2 0 0 0  0 2 0 0  0 0 2 0  2 0 0 2]", (4, 0, 0)),
        ("Translate 1 2 3 Identity", (1, 0, 0)),
        ('Translate 1 0 0 CoordinateSystem "a" Identity CoordSysTransform "a"', (2, 0, 0)),
        ('CoordSysTransform "camera"', (-1, 0, 5)),
        ("Translate 1e0 +2. -.5E+1# no space\n", (2, 2, -5)),
        ("ActiveTransform EndTime Scale 2 2 2 ActiveTransform StartTime Scale 2 2 2", (2, 0, 0)),
    ],
)
def test_transforms(transforms, expected):
    mesh = shape(f"{transforms} {TRIANGLE}", 'LookAt 0 0 5 0 0 0 0 1 0 Camera "perspective"')
    assert_allclose(placed(mesh)[1], expected, atol=1e-12)


def test_what_moves_only_before_the_shutter_opens_is_still():
    mesh = shape(f"ActiveTransform EndTime Translate 1 0 0 {TRIANGLE}", "TransformTimes -2 -1")
    assert_allclose(placed(mesh)[0], (1, 0, 0))


@pytest.mark.parametrize(
    ("block", "version", "keeps_material"),
    [("Attribute", 4, False), ("Transform", 4, False), ("Transform", 3, True)],
)
def test_blocks_restore_the_state(block, version, keeps_material):
    mesh = shape(f"{block}Begin Scale 2 2 2 {RED} {block}End {TRIANGLE}", version=version)
    assert_allclose(mesh.to_world, np.eye(4))
    assert mesh.material == Diffuse((1, 0, 0) if keeps_material else 0.5)


@pytest.mark.parametrize(
    ("state", "normals", "side"),
    [
        ("", "", 1),
        ("ReverseOrientation", "", -1),
        ("ReverseOrientation ReverseOrientation", "", 1),
        ("Scale -1 1 1", "", 1),
        ("Scale 1 1 -1", "", -1),
        ("Scale -1 1 1 ReverseOrientation", "", -1),
        ("", '"normal N" [0 0 -1 0 0 -1 0 0 -1]', -1),
        ("ReverseOrientation", '"normal N" [0 0 -1 0 0 -1 0 0 -1]', 1),
        ("Scale -1 1 1", '"normal N" [0 0 -1 0 0 -1 0 0 -1]', -1),
    ],
)
def test_the_front_of_a_triangle(state, normals, side):
    assert_allclose(area_vectors(shape(f"{state} {TRIANGLE} {normals}")), [(0, 0, side / 2)])


def test_attribute_gives_defaults_that_may_go_unused():
    world = 'Attribute "shape" "float radius" 3 "float spare" 1 Shape "sphere" '
    world += f'Shape "sphere" "float radius" 2 {TRIANGLE}'
    assert [each.radius for each in load(world).objects[:2]] == [3, 2]


def test_names_may_be_defined_after_their_use():
    mesh = shape(f"""NamedMaterial "paint" {TRIANGLE}
        MakeNamedMaterial "paint" "string type" "diffuse" "texture reflectance" "dye"
        Texture "dye" "spectrum" "constant" "rgb value" [0 1 0]
        Texture "dye" "float" "constant" "float value" 0.3""")
    assert mesh.material == Diffuse((0, 1, 0), name="paint")


def test_v3_redefines_a_name_for_the_length_of_a_block():
    dye = 'Texture "dye" "color" "constant" "rgb value" [{} 0 0]'.format
    use = f'Material "matte" "texture Kd" "dye" {TRIANGLE}'
    world = f"{dye(0.1)} {use} AttributeBegin {dye(0.2)} {use} AttributeEnd {use} {dye(0.3)} {use}"
    reds = [each.material.albedo[0] for each in load(world, version=3).objects]
    assert reds == [0.1, 0.2, 0.1, 0.3]


def test_an_unused_definition_changes_nothing():
    world = """MakeNamedMedium "fog" "string type" "cloud"
        MakeNamedMaterial "skin" "string type" "subsurface"
        Texture "map" "float" "ptex" "string filename" "lost.ptx"
        ObjectBegin "fur" Shape "curve" ObjectEnd
        AttributeBegin MediumInterface "fog" "" Material "hair" AttributeEnd"""
    assert material('"diffuse"', world) == Diffuse()


def test_instances_share_arrays_and_keep_their_own_material():
    world = f"""Translate 0 0 1 ObjectBegin "a" {RED} {TRIANGLE} ObjectEnd
        ObjectInstance "a" Scale 2 2 2 ObjectInstance "a" {TRIANGLE}"""
    plain, first, second = load(world).objects
    assert first.positions is second.positions
    assert_allclose([placed(first)[1], placed(second)[1]], [(1, 0, 2), (2, 0, 3)])
    assert (plain.material, first.material) == (Diffuse(), Diffuse((1, 0, 0)))


def test_an_area_light_in_an_object_is_dark_as_in_pbrt():
    with pytest.warns(SceneWarning, match=r"scene.pbrt:3: an area light in an object"):
        mesh = shape(f'ObjectBegin "a" {GLOW} {TRIANGLE} ObjectEnd ObjectInstance "a"')
    assert mesh.light is None


@pytest.mark.parametrize(("keyword", "albedo"), [("Include", (1, 0, 0)), ("Import", 0.5)])
def test_only_include_leaves_its_state_behind(keyword, albedo):
    write("parts/a.pbrt.gz", gzip.compress(f'{RED} Include "parts/b.pbrt"'.encode()))
    write("parts/b.pbrt", f'{TRIANGLE} MakeNamedMaterial "m" "string type" "diffuse"')
    scene = load(f'{keyword} "parts/a.pbrt.gz" {TRIANGLE} NamedMaterial "m" {TRIANGLE}')
    materials = [each.material for each in scene.objects]
    assert materials == [Diffuse((1, 0, 0)), Diffuse(albedo), Diffuse(name="m")]


def test_a_path_starts_at_the_scene_s_folder_and_then_at_its_own_file_s():
    write("parts/a.pbrt", 'Include "b.pbrt" Include "c.pbrt"')
    for name, radius in ("b", 1), ("parts/b", 2), ("parts/c", 3):
        write(f"{name}.pbrt", f'Shape "sphere" "float radius" {radius}')
    assert [each.radius for each in load('Include "parts/a.pbrt"').objects] == [1, 3]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace(" 0 ", "\t0\f").replace("\n", " \n\n").encode(),
        lambda text: text.replace("Été/Boule", "éTÉ\\boule").encode(),
        lambda text: text.replace("# café", "# caf\udce9").encode(errors="surrogateescape"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_as_people_save_them(saved):
    write("Été/Boule.pbrt", saved('Shape "sphere" # café\n"float radius" [ # ]\n 2 ]'))
    text = '# café\nWorldBegin\nTranslate 1 0 3\nInclude "Été/Boule.pbrt"\n'
    (ball,) = sunlit.load(write("Scène.PBRT", saved(text))).objects
    assert (*ball.center, ball.radius) == (1, 0, 3, 2)


def test_looking_along_the_up_vector_gets_a_warning():
    with pytest.warns(SceneWarning, match="pbrt:1: LookAt looks along its up vector"):
        load(header="LookAt 0 5 0  0 0 0  0 1 0")
