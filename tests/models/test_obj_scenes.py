import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal

from models.looking import areas, assert_loads_or_is_refused, corners, edits, encoded, facing, shot
from sunlit import (
    AreaLight,
    Diffuse,
    PointCloud,
    Principled,
    Renderer,
    Scene,
    SceneError,
    SceneWarning,
    VertexColor,
)
from sunlit.formats.obj import faces, mtl, parts, read_obj
from sunlit.formats.text import blocks

SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
FACE = "f 1 2 3 4\n"
PICTURE = encoded([[[255, 0, 0]]])


@pytest.fixture
def painted(load, write):
    """A square with the material that some MTL statements make."""

    def painted(statements):
        write("a.mtl", f"newmtl m\n{statements}\n")
        return load("a.obj", f"mtllib a.mtl\nusemtl m\n{SQUARE}{FACE}").objects[0]

    return painted


@pytest.mark.parametrize("block_chars", [3, 1000])
def test_faces_are_split_by_name_and_material(load, write, monkeypatch, block_chars):
    monkeypatch.setattr(blocks, "_BLOCK_CHARS", block_chars)
    write("a.mtl", "newmtl dark  red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1")
    steps = "", "o car\nusemtl dark red ", "usemtl blue", "g left door", "o car\nusemtl dark red"
    scene = load("a.obj", SQUARE + "".join(f"{step}\n{FACE}" for step in steps) + "mtllib a.mtl")
    assert [(each.name, each.material.name, len(each.triangles)) for each in scene.objects] == [
        ("a", "", 2), ("car", "dark red", 4), ("car", "blue", 2), ("car/left door", "blue", 2),
    ]  # fmt: skip
    assert (scene.camera, scene.environment) == (None, "auto")


@pytest.mark.parametrize("full", [1, 255])
def test_vertex_colours_among_negative_indices_and_continuations(load, write, full):
    text = f"{SQUARE}f -4 -3 -2 # plain\no b\n"
    text += f"v 0 0 1\t{full} 0 0\nv 1 0 1 \\\n0 {full / 2} 0\nf -2 -1 3\n"
    plain, colored = load("a.obj", text).objects
    assert plain.colors is None
    assert_array_equal(corners(colored), [[[0, 0, 1], [1, 0, 1], [1, 1, 0]]])
    expected = [[1, 0, 0, 1], [0, 0.214, 0, 1], [1, 1, 1, 1]]
    assert_allclose(colored.colors[colored.triangles[0]], expected, atol=1e-3)
    assert isinstance(colored.material.albedo, VertexColor)
    assert read_obj(write("a.obj", text)).colors is None


def test_a_concave_face_leaves_its_notch_empty(load):
    text = "v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nf 1 2 3 4 5 6"
    assert np.abs(areas(load("a.obj", text).objects[0])).sum() == 3


@pytest.mark.parametrize(
    ("second", "normal"), [("1", [0, 0.5**0.5, 0.5**0.5]), ("2", [0, 0, 1]), ("off", [0, 0, 1])]
)
def test_smoothing_groups(load, second, normal):
    text = f"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\ns 1\nf 1 2 3\ns {second}\nf 2 1 4"
    (mesh,) = load("a.obj", text).objects
    assert_allclose(mesh.normals[mesh.triangles[0, 0]], normal, atol=1e-6)
    assert mesh.normals[mesh.triangles[1]].any() == (second != "off")


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("Kd .1 .2 .3\nKs 0 0 0\nNs 10", Diffuse((0.1, 0.2, 0.3), name="m")),
        ("KD 2\nKs 1 1 1\nillum 1", Diffuse(1, name="m")),
        (
            "Ks .25 .25 0\nNs 250\nNi 1",
            Principled(specular=0.5, specular_color=(1, 1, 0), name="m"),
        ),
        ("Kd 0 0 0\nKs .9 .9 .9\nNs 1000", Principled(0.9, 1, 0, name="m")),
        ("Kd 0 0 0\nKs .5 .5 .5", Principled(0, name="m")),
        (
            "illum 7\nNi 1.3\nd .1\nTf .5 .25 0",
            Principled((1, 0.5, 0), 0, 0, 1.3, transmission=1, name="m"),
        ),
        ("illum 4\nd .25", Principled(1, 0, 0, transmission=0.75, thin_walled=True, name="m")),
        ("illum 4\nKd .5 .5 .5\nTf 1 1 1\nNi 1", Diffuse(0.5, name="m")),
        (
            "Pr .2\nPm .3\nPs .4\nPc .5\nPcr .6\nNs 9",
            Principled(
                0.8, 0.3, 0.2, sheen_color=0.4, clearcoat=0.5, clearcoat_roughness=0.6, name="m"
            ),
        ),
    ],
)
def test_materials(painted, statements, expected):
    assert painted(statements).material == expected


@pytest.mark.parametrize(
    ("statements", "opacity"),
    [("d .3\nTr .2", 0.3), ("Tr .2\nd .3", 0.3), ("Tr 1", 1), ("Tr .25", 0.75), ("Tr 0", 1)],
)
def test_d_wins_over_tr(painted, statements, opacity):
    assert painted(statements).material.opacity == opacity


def test_emission(painted):
    assert painted("Ke 17 12 4").light == AreaLight((17, 12, 4))
    assert painted("Ke 0 0 0\nKa 9 9 9").light is None


def test_a_map_with_options_and_a_windows_name(painted, write):
    file = write("tex/my wood.png", PICTURE)
    texture = painted("Kd 0 0 0\nmap_Kd -s 2 3 1 -clamp on -o .5 tex\\my wood.PNG").material.albedo
    assert (texture.scale, texture.offset) == ((2, 3), (0.5, 0))
    assert (texture.source.source, texture.source.wrap) == (file, ("clamp", "clamp"))


@pytest.mark.parametrize(
    ("pixel", "options", "channel"),
    [([9, 9, 9, 0], "", "a"), ([9, 9, 9, 255], "", "r"), (9, "", "r"), (9, "-imfchan g", "g")],
)
def test_masks_use_alpha_only_where_it_says_something(painted, write, pixel, options, channel):
    write("1 mask.png", encoded([[pixel]]))
    assert painted(f"map_d {options} 1 mask.png").material.opacity.channel == channel


def test_bump_is_read_only_if_it_is_a_normal_map(painted, write):
    write("normals.png", encoded([[[128, 128, 255]]]))
    write("heights.png", encoded([[[128, 128, 128]]]))
    for statement in "map_Bump -bm 0.5 normals.png", "bump normals.png -bm .5":
        material = painted(statement).material
        assert (material.normal_map.colorspace, material.normal_strength) == ("linear", 0.5)
    material = painted("bump -bm 3 -s 2 2 heights.png").material
    assert (material.normal_map, material.height_in_uvs) == (None, True)
    assert material.height_scale == pytest.approx(0.005 * 3 / 2)
    assert material.height_map.source.source.source.name == "heights.png"
    both = painted("norm normals.png\nmap_Bump heights.png").material
    assert None not in (both.normal_map, both.height_map)


@pytest.mark.parametrize("names", ["mes matériaux.mtl", "empty.mtl mtl/b.mtl", '"mtl\\B.MTL"'])
def test_libraries_however_they_are_named_and_saved(load, write, names):
    library = "\ufeffnewmtl chêne\r\n\r\n\tmap_Kd é.png # oak\r\n"
    for name in "mes matériaux.mtl", "mtl/b.mtl":
        write(name, library).with_name("é.png").write_bytes(PICTURE)
    write("empty.mtl", "")
    text = f"\ufeffmtllib {names}\nusemtl chêne\n\n{SQUARE}{FACE}".replace("\n", "\r\n")
    texture = load("pièce.obj", text).objects[0].material.albedo
    assert texture.source.parent.name.endswith("mtl") == ("mat" not in names)


def test_what_is_missing_is_named_and_drawn_plain(painted, load):
    with pytest.warns(SceneWarning, match=r'a.mtl:3: the texture "lost.png" is missing'):
        assert painted("Kd 1 0 0\nmap_Kd lost.png").material.albedo == (1, 0, 0)
    with pytest.warns(SceneWarning, match=r'a.mtl:2: "0,5" is not one or three numbers'):
        assert painted("d 0,5").material.opacity == 1
    for library, message in ("lost.mtl", ':1: "lost.mtl" is missing'), ("a.mtl", ':2: .* "x"'):
        with pytest.warns(SceneWarning, match=message) as caught:
            scene = load("b.obj", f"mtllib {library}\nusemtl x\n{SQUARE}{FACE}")
        assert (scene.objects[0].material, len(caught)) == (Diffuse(), 1)


def test_coincident_faces_each_show_their_own_colour(load, write):
    write("a.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1")
    scene = load("a.obj", f"mtllib a.mtl\n{SQUARE}usemtl red\n{FACE}usemtl blue\nf 4 3 2 1")
    for z, color in (5, [1, 0, 0]), (-5, [0, 0, 1]):
        assert_allclose(shot(scene, facing(0, 0, 1.5, z=z)).rgb.mean(axis=(0, 1)), color, atol=0.01)


def test_many_parts_equal_each_on_its_own(load):
    random = np.random.default_rng(0)
    rows = "".join(
        f"{key} {x} {y} {z}\n" for key in ("v", "vt", "vn") for x, y, z in random.random((9, 3))
    )
    forms = "{}", "{}/{}", "{}//{}", "{}/{}/{}"
    lines = [
        (part, "f " + " ".join(forms[part].format(*row) for row in random.integers(1, 10, (3, 3))))
        for part in random.integers(4, size=40)
    ]
    scene = load("a.obj", rows + "".join(f"o {part}\n{face}\n" for part, face in lines))
    assert len(scene.objects) == 4
    for mesh in scene.objects:
        own = "\n".join(face for part, face in lines if str(part) == mesh.name)
        (alone,) = load("b.obj", rows + own).objects
        for name in "positions", "triangles", "uvs", "normals":
            assert_array_equal(getattr(mesh, name), getattr(alone, name))


def test_rows_too_wide_for_one_key_are_still_told_apart():
    rows = np.random.default_rng(0).choice(np.int32([0, 1, 2**31 - 1]), (200, 4))
    assert_array_equal(faces._number_rows(*rows.T), np.unique(rows, axis=0, return_inverse=True)[1])


def test_an_mtl_file_may_have_zero_bytes(load, write):
    write("a.mtl", "newmtl m\0\nKd 1 0 0\n\0\0\0")
    with pytest.warns(SceneWarning, match=r"a\.mtl:1: zero bytes"):
        (mesh,) = load("a.obj", f"mtllib a.mtl\nusemtl m\n{SQUARE}{FACE}").objects
    assert mesh.material == Diffuse((1, 0, 0), name="m")


@pytest.mark.parametrize("content", ["newmtl m\nKd 1 0 0".encode("utf-16"), b"newmtl m\n" * 99])
def test_an_mtl_file_that_cannot_be_read_is_like_a_missing_one(load, write, monkeypatch, content):
    monkeypatch.setattr(mtl, "MAX_FILE_BYTES", 99)
    write("a.mtl", content)
    write("b.mtl", "newmtl n\nKd 0 0 1")
    text = f"mtllib a.mtl b.mtl\n{SQUARE}usemtl m\n{FACE}usemtl n\n{FACE}"
    with pytest.warns(SceneWarning, match=r"a\.mtl.*its materials are drawn plain") as caught:
        found = [each.material for each in load("a.obj", text).objects]
    assert found == [Diffuse(), Diffuse((0, 0, 1), name="n")]
    assert len(caught) == 1


def test_a_texture_that_is_cut_short_is_an_error_that_names_it(painted, write):
    noise = encoded(np.random.default_rng(0).integers(256, size=(32, 32, 3)))
    write("wood.png", noise[: len(noise) // 2])
    with pytest.raises(SceneError, match=r"a\.mtl:2: .*wood\.png: not an image, or a damaged one"):
        Renderer(Scene([painted("map_Kd wood.png")]), device="cpu")


def test_an_unused_colour_does_not_set_the_scale(load):
    text = SQUARE.replace("0\n", "0 1 0 0\n") + "v 0 0 0 255 1e30 nan\n" + FACE
    assert_array_equal(load("a.obj", text).objects[0].colors, [[1, 0, 0, 1]] * 4)


@pytest.mark.parametrize("tail", ["", "vn 0 0 1\n", "p 1 2\np -3 -2\n", "p 1/1 2//1 3 4 5\n"])
@pytest.mark.parametrize("color", ["", " 1 0 0", " 255 0 0"])
def test_a_file_of_points_is_a_point_cloud(load, color, tail):
    (cloud,) = load("scan.obj", SQUARE.replace("\n", f"{color}\n") + "v nan 0 0\n" + tail).objects
    assert (type(cloud), cloud.name) == (PointCloud, "scan")
    assert_array_equal(cloud.positions, [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    assert_array_equal(cloud.colors, [[1, 0, 0, 1]] * 4 if color else None)


def test_points_have_names_and_materials_unless_there_are_faces(load, write):
    write("a.mtl", "newmtl red\nKd 1 0 0")
    text = f"mtllib a.mtl\n{SQUARE}p 1\ng stars\nusemtl red\np 2 3\n"
    plain, red = load("a.obj", text).objects
    assert (len(plain.positions), len(red.positions), plain.radius) == (1, 2, red.radius)
    assert (red.name, red.material.albedo) == ("stars", (1, 0, 0))
    assert [each.name for each in load("a.obj", text + FACE).objects] == ["stars"]


def test_what_is_not_a_point_cloud(load):
    for tail in "l 1 2", "vt 0 1":
        with pytest.warns(SceneWarning, match=f':5: the file has "{tail}" but no faces'):
            load("a.obj", SQUARE + tail)
    for text, message in [
        (SQUARE + "curv 0 1 1 2", ":5: the file has no faces"),
        (SQUARE.replace("1", "1,5") + "v 0 0 0", ':1: "-1,5" is not a number'),
        ("v nan 0 0", "no point has a position"),
        ("# Nothing", "the file has no faces"),
    ]:
        with pytest.raises(SceneError, match=message):
            load("a.obj", text)


def test_the_limit_on_objects(load, monkeypatch):
    monkeypatch.setattr(parts, "MAX_OBJECTS", 1)
    with pytest.raises(SceneError, match=r"a\.obj:1: .* limit of 1 objects"):
        load("a.obj", f"{SQUARE}{FACE}o b\n{FACE}")


MODEL = f"mtllib d.mtl\no a\n{SQUARE}v 0 0 1 1 0 0\ns 1\nusemtl m\n{FACE}g b\nusemtl n\nf 1 2 5\n"
LIBRARY = (
    "newmtl m\nKd 1 0 0\nKs 1 1 1\nNs 9\nKe 1\nTr .5\nmap_Kd -s 2 2 -mm 0 1 d.png\n"
    "bump -bm 1 d.png\nmap_d d.png\n"
    "newmtl n\nillum 7\nNi 1.5\nTf 1 1 0\nPr 0\nmap_Ke d.png\nnorm d.png\n"
)
JUNK = [b"\n", b" ", b"-", b"\\\n", b"#", b"e999", b"e30", b"nan", b"9" * 20, b"\nf", b"\xc2\xa0"]


@settings(max_examples=400)
@given(edits(MODEL.encode(), JUNK), edits(LIBRARY.encode(), JUNK))
def test_damage_gives_a_scene_or_a_scene_error(tmp_path_factory, model, library):
    folder = tmp_path_factory.getbasetemp()
    files = {"d.obj": model, "whole.obj": MODEL.encode(), "d.mtl": library, "d.png": PICTURE}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    assert_loads_or_is_refused(folder / "d.obj")
    assert_loads_or_is_refused(folder / "whole.obj")
