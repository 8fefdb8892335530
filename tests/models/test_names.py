"""Names in OBJ, MTL and PLY are bytes, and may hold `#`."""

import json
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sunlit
from models.looking import encoded
from sunlit import Diffuse, SceneWarning
from sunlit.formats.text import blocks

VERTICES = b"v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PICTURE = encoded([[[255, 0, 0]]])

any_file_name = pytest.mark.skipif(sys.platform != "linux", reason="needs names that are any bytes")


def meshes(folder, defined, used):
    """A triangle for each name used, in a library whose n-th material has a `Kd` of n/10."""
    library = (b"newmtl %s\nKd %g # grey\n" % (name, n / 10) for n, name in enumerate(defined))
    (folder / "a.mtl").write_bytes(b"".join(library))
    faces = b"".join(b"usemtl %s\nf 1 2 3\n" % name for name in used)
    (folder / "a.obj").write_bytes(b"mtllib a.mtl\n" + VERTICES + faces)
    return sunlit.load(folder / "a.obj").objects


PIECES = [b"a", b"1", b"#", b" ", b"\xfc", b"\xf6", b"\xc2\xa0", b"\xc2\x85", b"\x95\\", b"\x1b"]
NAMES = st.lists(st.sampled_from(PIECES), max_size=4).map(lambda parts: b"m%sz" % b"".join(parts))


@settings(max_examples=200)
@given(st.lists(NAMES, min_size=2, max_size=5, unique=True))
def test_distinct_bytes_are_distinct_materials(tmp_path_factory, names):
    found = meshes(tmp_path_factory.getbasetemp(), names, names[::-1])[::-1]
    assert [each.material.albedo[0] for each in found] == [n / 10 for n in range(len(names))]
    for each in found:
        assert b"\x1b" not in json.dumps(each.material.name, ensure_ascii=False).encode()


@pytest.mark.parametrize("block_chars", [3, 1000])
@pytest.mark.parametrize(
    ("defined", "used", "name"),
    [
        (b"Material #25", b"Material #25", "Material #25"),
        (b"Material #25 # wood", b"Material  #25 # from C:\\maps\\", "Material #25"),
        (b"Material #25", b"Material #25 #wood", "Material #25"),
        (b"Material #25", b"Material \\\n#25", "Material #25"),
        (b"#ff0000", b"#ff0000", "#ff0000"),
        (b"mat#1", b"mat#1#note", "mat#1"),
        (b"red #note", b"red", "red"),
        (b"red # one", b"red #other", "red"),
        (b"red #my colour", b"red #for roof", "red"),
        (b"red#mine", b"red #for roof 2", "red"),
        (b"Material #25 #oak", b"Material #25 #door", "Material #25"),
        (b"red #1 of 2", b"red # again", "red"),
        (b"Gr\xfcn", b"Gr\xfcn", "Gr\\xfcn"),
        ("Grün".encode(), "Grün".encode(), "Grün"),
    ],
)
def test_names_and_comments(tmp_path, monkeypatch, block_chars, defined, used, name):
    monkeypatch.setattr(blocks, "_BLOCK_CHARS", block_chars)
    library = [b"Material #24", defined, b"Material #26", b"mat", b"#00ff00"]
    (mesh,) = meshes(tmp_path, library, [used, used + b" # once more"])
    assert mesh.material == Diffuse(0.1, name=name)


@pytest.mark.parametrize(
    ("defined", "used"),
    [
        ([b"Material #25"], b"Material #26"),
        ([b"Wall #A"], b"Wall #B"),
        ([b"Material # 1", b"Material # 2"], b"Material # 3"),
        ([b"Material #25"], b"Material #27 #roof"),
        ([b"Material #25"], b"Material #old"),
        ([b"Material #old"], b"Material #27"),
        ([b"Material #25 copy"], b"Material #27 copy"),
        ([b"Material #25", b"Material #26"], b"Material"),
        ([b"Paint #ffffff"], b"Paint #ffaacc"),
        ([b"#red"], b"#blue"),
    ],
)
def test_another_ending_is_another_material(tmp_path, defined, used):
    with pytest.warns(SceneWarning, match="no MTL file defines the material"):
        (mesh,) = meshes(tmp_path, defined, [used])
    assert mesh.material == Diffuse()


@pytest.mark.parametrize("used", [b"red", b"red # roof", b"red #for roof"])
@pytest.mark.parametrize("mark", [b" # ", b" #", b"#"])
def test_the_last_of_commented_definitions_counts(tmp_path, mark, used):
    defined = [b"red" + mark + each for each in (b"first", b"again", b"1")]
    (mesh,) = meshes(tmp_path, defined, [used])
    assert mesh.material == Diffuse(0.1, name="red")


def test_what_tells_two_materials_apart_is_in_their_names(tmp_path):
    names = [b"Material # 1", b"Material # 2"]
    found = [each.material for each in meshes(tmp_path, names, names)]
    assert found == [Diffuse(0, name="Material # 1"), Diffuse(0.1, name="Material # 2")]


def test_names_of_objects_and_groups(load):
    steps = b"o Box #1", b"o Box #2 # lid", b"g C#", b"g # none", b"o \xba\xec", b"o \xc0\xb6"
    scene = load("a.obj", VERTICES + b"".join(step + b"\nf 1 2 3\n" for step in steps))
    names = [each.name for each in scene.objects]
    assert names == ["Box #1", "Box #2", "Box #2/C#", "\\xba\\xec", "\\xc0\\xb6"]


@pytest.mark.parametrize("comment", [b"", b" # note", b"#note", b"\t#was maps/other.png"])
@pytest.mark.parametrize(
    "stem",
    [
        *(b"plain", b"Map #1", b"#2", b"a # b", b"C#/a#b"),
        *(pytest.param(stem, marks=any_file_name) for stem in (b"gr\xfcn", b"\x95\\\x8e\xa6")),
    ],
)
def test_names_of_files(load, write, stem, comment):
    write("other.png", PICTURE)
    texture = write(os.fsdecode(stem + b".png"), PICTURE)
    library = b"newmtl m\nmap_Kd -clamp on %s.png%s" % (stem, comment)
    write(os.fsdecode(stem + b".mtl"), library)
    text = b"mtllib %s.mtl%s\nusemtl m\n%sf 1 2 3" % (stem, comment, VERTICES)
    assert load("a.obj", text).objects[0].material.albedo.source == texture


@any_file_name
def test_a_ply_file_and_its_texture_in_latin_1(load, write):
    texture = write(os.fsdecode(b"gr\xfcn #1.png"), PICTURE)
    text = b"ply\nformat ascii 1.0\ncomment TextureFile gr\xfcn #1.png\nelement vertex 3\n"
    text += b"".join(b"property float %c\n" % name for name in b"xyzst")
    text += b"element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    text += b"0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
    (mesh,) = load(os.fsdecode(b"\xe9.ply"), text).objects
    assert mesh.material.albedo.source == texture
    assert (mesh.name, mesh.material.name) == ("\\xe9", "gr\\xfcn #1")


def test_a_missing_file_is_named_with_its_encoding(load):
    with pytest.warns(SceneWarning, match=r'"gr\\xfcn.mtl" \(the name is not UTF-8\) is missing'):
        load("a.obj", b"mtllib gr\xfcn.mtl\n" + VERTICES + b"f 1 2 3")
