import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sunlit
from models.looking import (
    SAMPLES,
    areas,
    assert_loads_or_is_refused,
    assert_same_points,
    corners,
    damaged_copies,
)
from sunlit import SceneError, SceneWarning

FACETS = np.float32([[[0, 0, 0], [1, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 1, 0], [0, 1, 0]]])
RED = 1, 0, 0
GREEN = 0, 1, 0
BLUE = 0, 0, 1
OFF = """OFF  # A notched shape, and a triangle.
6 2 0

0 0 0
2 0 0
2 2 0
1 1 0
0 2 0
0 -1 0
5 2 3 4 0 1
3 0 5 1
"""


def binary(facets=FACETS, header=b"", words=(0, 0), count=None):
    rows = (bytes(12) + x.tobytes() + struct.pack("<H", word) for x, word in zip(facets, words))  # noqa: B905
    return (
        header.ljust(80)
        + struct.pack("<I", len(facets) if count is None else count)
        + b"".join(rows)
    )


def text(facets=FACETS, name="part"):
    loops = ("".join("  vertex {} {} {}\n".format(*row) for row in each) for each in facets)
    body = "".join(f"facet normal 0 0 0\n outer loop\n{x} endloop\nendfacet\n" for x in loops)
    return f"solid {name}\n{body}endsolid {name}\n"


@pytest.mark.parametrize(
    "content",
    [
        *(binary(), binary(header=b"solid facet normal"), binary(count=0)),
        binary(header=b"solid part") + b"\n",
        *(text(), text().upper(), "\ufeff" + text().replace("\n", "\r\n"), text(name="vertex #2")),
    ],
)
def test_forms_of_stl(load, content):
    scene = load("part.STL", content)
    assert scene.up == "z"
    assert_array_equal(corners(*scene.objects), FACETS)


def test_each_solid_is_an_object(load):
    scene = load("a.stl", text(name="lid") + text([], "empty") + text(FACETS[:1] + 2, ""))
    assert [(x.name, len(x.triangles)) for x in scene.objects] == [("lid", 2), ("a", 1)]


@pytest.mark.parametrize(
    ("header", "words", "colors"),
    [
        (b"", (0x8000 | 31 << 10, 0x8000 | 31), (RED, BLUE)),
        (b"COLOR=\0\xff\0\xff", (31, 0x8000), (RED, GREEN)),
    ],
)
def test_both_conventions_of_colour(load, header, words, colors):
    (mesh,) = load("a.stl", binary(header=header, words=words)).objects
    assert_allclose(mesh.colors[mesh.triangles[:, 0], :3], colors, atol=1e-6)


def test_unset_words_are_not_black(load):
    (mesh,) = load("a.stl", binary(header=b"COLOR=\0\0\xff\xff")).objects
    assert_allclose(mesh.material.albedo, BLUE, atol=1e-6)
    assert load("a.stl", binary(words=(0x2020, 0x2020))).objects[0].colors is None


def test_a_flat_face_stays_flat_beside_a_fillet_and_a_crease(load):
    profile = [(-50, 0), (0, 0), (1, -0.2), (2, -0.8), (2, -9)]
    ends = np.float32([[(x, y, z) for y in (0, 9)] for x, z in profile]).reshape(-1, 3)
    facets = ends[[(n + x) for n in range(0, 8, 2) for x in np.array([[0, 2, 3], [0, 3, 1]])]]
    (mesh,) = load("a.stl", text(facets)).objects
    normals = mesh.normals[mesh.triangles]
    assert_allclose(normals[:2, :, 2], 1, atol=1e-4)
    assert_allclose(normals[2, 1], normals[4, 0])
    assert_allclose(normals[6:, :, 0], 1, atol=1e-6)


def test_blenders_stl_stands_as_its_gltf_does():
    (solid,) = sunlit.load(SAMPLES / "scene.stl").objects
    upright = np.vstack([*map(corners, sunlit.load(SAMPLES / "scene.glb").objects)])
    assert_same_points(corners(solid)[..., [0, 2, 1]] * (1, 1, -1), upright, 1e-5)


def test_concave_polygons(load):
    assert areas(*load("a.off", OFF).objects).tolist() == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize("start", ["OFF6 2 0", "OFF 6 2 0", "6 2 0", "# By hand\nOFF\n6 2"])
def test_headers_of_off(load, start):
    assert len(load("a.off", start + OFF.partition("6 2 0")[2]).objects[0].triangles) == 4


def test_normals_colours_and_uvs(load):
    rows = "".join(f"{x} {y} 0  0 0 1  255 0 0 255  {x} {y}\n" for x, y, _ in FACETS[0])
    (mesh,) = load("a.off", f"STCNOFF\n3 1 0\n{rows}3 0 1 2\n").objects
    assert_array_equal(mesh.normals, [BLUE] * 3)
    assert_allclose(mesh.colors[:, :3], [RED] * 3, atol=1e-6)
    assert_array_equal(mesh.uvs, FACETS[0, :, :2])


def test_colours_of_faces(load):
    content = OFF.replace("4 0 1", "4 0 1 1.0 0.0 0.0").replace("0 5 1", "0 5 1 0.0 0.0 1.0 1.0")
    (mesh,) = load("a.off", content).objects
    assert_allclose(mesh.colors[mesh.triangles[:, 0], :3], [RED] * 3 + [BLUE], atol=1e-6)


def test_no_faces_make_a_cloud(load):
    (cloud,) = load("a.off", "COFF\n2 0 0\n0 0 0 0 255 0\n1 0 0 0 0 255\n").objects
    assert_allclose(cloud.colors[:, :3], [GREEN, BLUE], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.stl", binary(count=3), "states 3 facets, but holds 2"),
        ("a.stl", binary(FACETS + np.float32("nan")), "facet 0: its corners must be finite"),
        ("a.stl", binary(count=1), "states 1 facets, but holds 2"),
        ("a.stl", binary(count=11) + bytes(450), "zero bytes replace facet 2 "),
        ("a.stl", bytes(1084), "zero bytes replace facet 0 "),
        ("a.stl", binary([]), "no triangles"),
        ("a.stl", text().replace("1.0 1.0", "1,0 1,0", 1), ':6: "1,0" is not a number'),
        ("a.stl", text().replace("  vertex 1.0 0.0 0.0\n", ""), ":7: .* three vertices"),
        ("a.off", OFF.replace("0 5 1", "0 6 1"), ":11: a corner must be .* 0 to 5"),
        ("a.off", OFF.replace("6 2", "2000000000 2"), "cut short"),
        ("a.off", OFF.replace("6 2", "6 1"), "states 6 vertices and 1 faces, but has 8 rows"),
        ("a.off", "4" + OFF, "three-dimensional"),
        ("a.off", b"OFF BINARY\n\0\0\0\1", "binary OFF"),
    ],
)
def test_errors(load, name, content, message):
    with pytest.raises(SceneError, match=message):
        load(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.stl", binary() + b"Made by a program that signs its files." * 2, "what follows the 2"),
        ("a.stl", binary(count=3) + bytes(50), "facet 2 is all zero bytes"),
        ("a.off", OFF + "4 5\n", ":12: the rows past"),
    ],
)
def test_warnings(load, name, content, message):
    with pytest.warns(SceneWarning, match=message):
        load(name, content)


def test_a_sector_of_zeros_is_noticed_wherever_it_lies(load):
    content = binary(FACETS.repeat(10, axis=0), words=[0] * 20)
    for start in range(200, 250):
        with pytest.raises(SceneError, match="zero bytes"):
            load("a.stl", content[:start] + bytes(512) + content[start + 512 :])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.stl", binary(header=b"solid")),
        ("a.stl", text(name="").strip().encode()),
        ("a.off", OFF.strip().encode()),
    ],
)
def test_damage(write, load, name, content):
    for cut in range(len(content)):
        with pytest.raises(SceneError, match=name):
            load(name, content[:cut])
    for each in damaged_copies(content, 150):
        assert_loads_or_is_refused(write(name, each))
