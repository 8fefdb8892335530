import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from models.looking import areas, assert_loads_or_is_refused, corners, edits, encoded
from sunlit import PointCloud, SceneError, SceneWarning

ENCODINGS = "ascii", "binary_little_endian", "binary_big_endian"
CODES = {"uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}
XYZ = "float x,float y,float z"
FACE = "list uchar int vertex_indices"
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def ply(encoding, remark="comment", **elements):
    """Each element is its properties, separated by commas, and its rows."""
    header = f"ply\nformat {encoding} 1.0\n{remark}\n"
    body = b""
    for name, (properties, rows) in elements.items():
        header += f"element {name} {len(rows)}\n"
        header += "".join(f"property {each}\n" for each in properties.split(","))
        for row in rows:
            layout = ">" if "big" in encoding else "<"
            values = []
            for declaration, value in zip(properties.split(","), row, strict=True):
                *length, kind = (CODES[word] for word in declaration.split()[:-1] if word != "list")
                layout += length[0] + kind * len(value) if length else kind
                values += [len(value), *value] if length else [value]
            text = " ".join(map(str, values)).encode() + b"\n"
            body += text if encoding == "ascii" else struct.pack(layout, *values)
    return f"{header}end_header\n".encode() + body


@pytest.fixture(params=ENCODINGS)
def read(request, load):
    return lambda **elements: load("a.ply", ply(request.param, **elements)).objects


@pytest.mark.parametrize(
    ("uv", "kind", "full", "indices"),
    [("st", "uchar", 255, "vertex_indices"), ("uv", "float", 1, "vertex_index")],
)
def test_spellings_of_one_mesh(read, uv, kind, full, indices):
    extras = f"float {uv[0]},float {uv[1]},{kind} red,{kind} green,{kind} blue"
    fifth = 51 if full == 255 else 0.2
    rows = [(*each, *each[:2], full, fifth, 0, 0, 0, 1) for each in SQUARE]
    (mesh,) = read(
        note=("list uchar ushort words", [[[1]], [[2, 3]]]),
        vertex=(f"{XYZ},{extras},double nx,double ny,double nz", rows),
        face=(f"uchar flags,list uchar int {indices}", [(7, [0, 1, 2, 3])]),
        edge=("int a,int b", [(0, 1)]),
    )
    assert_array_equal(mesh.positions, SQUARE)
    assert_array_equal(mesh.triangles, [[0, 1, 2], [0, 2, 3]])
    assert_array_equal(mesh.uvs, mesh.positions[:, :2])
    assert_array_equal(mesh.normals, [[0, 0, 1]] * 4)
    assert_allclose(mesh.colors, [[1, 0.0331, 0, 1]] * 4, atol=1e-4)


def test_many_polygons_of_mixed_sizes_leave_their_notches_empty(read):
    outline = [(2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0)]
    shapes = [[0, 1, 5], [0, 1, 2, 5], [0, 1, 2, 3, 4, 5], [0, 1], []]
    sizes = [1, 1.5, 3, 0, 0]
    choices = np.random.default_rng(0).integers(5, size=6000)
    (mesh,) = read(face=(FACE, [[shapes[each]] for each in choices]), vertex=(XYZ, outline))
    assert np.abs(areas(mesh)).sum() == areas(mesh).sum() == np.take(sizes, choices).sum()


def test_strips(read):
    strips = [[[0, 1, 3, 2, -1, 0, 1, 2]], [[0, 1, 3, 2]]]
    (mesh,) = read(vertex=(XYZ, SQUARE), tristrips=("list int int vertex_indices", strips))
    assert_array_equal(areas(mesh), [0.5] * 5)


def test_face_colours(read):
    faces = [([0, 1, 2], 255, 0, 0), ([0, 2, 3], 0, 0, 255)]
    (mesh,) = read(vertex=(XYZ, SQUARE), face=(f"{FACE},uchar red,uchar green,uchar blue", faces))
    assert_array_equal(mesh.colors[mesh.triangles, :3], [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3])


def test_textures_by_face(read, write):
    file = write("My wood.png", encoded([[0]]))
    faces = [([0, 1, 2], [0, 0, 1, 0, 1, 1], 0), ([0, 2, 3], [0, 0, 1, 1, 0, 1], 1)]
    with pytest.warns(SceneWarning, match=r'a.ply:4: the texture "lost.png"'):
        wood, plain = read(
            remark="comment TextureFile My wood.png\ncomment TextureFile lost.png",
            vertex=(XYZ, SQUARE),
            face=(f"{FACE},list uchar float texcoord,int texnumber", faces),
        )
    assert (wood.material.albedo.source, plain.material.albedo) == (file, (0.5, 0.5, 0.5))
    for mesh in wood, plain:
        assert_array_equal(mesh.uvs[mesh.triangles], corners(mesh)[..., :2])


def test_points_become_spheres_that_nearly_close_their_surface(read):
    rows = [(3 * x, 3 * y, 0, 255, 0, 0) for x in range(40) for y in range(40)]
    rows += [*rows[:99], (np.nan, 0, 0, 0, 0, 0)]
    (cloud,) = read(vertex=(f"{XYZ},uchar r,uchar g,uchar b", rows), face=(FACE, []))
    assert isinstance(cloud, PointCloud)
    assert 1.5 < cloud.radius < 2.2
    assert_array_equal(cloud.colors, [[1, 0, 0, 1]] * 1699)


@pytest.mark.parametrize("junk", [np.nan, np.inf, -3e38])
def test_what_no_face_uses_does_not_matter(read, junk):
    rows = [(junk, 0, junk, 900, junk, 0), *((*each, 1, 0, 0) for each in SQUARE)]
    faces = [[[1, 2, 3]], [[0, 1]], [[99]]]
    (mesh,) = read(vertex=(f"{XYZ},float r,float g,float b", rows), face=(FACE, faces))
    assert_array_equal(corners(mesh), [SQUARE[:3]])
    assert_array_equal(mesh.colors[mesh.triangles[0]], [[1, 0, 0, 1]] * 3)
    assert np.abs(mesh.positions).max() == 1
    with pytest.raises(SceneError, match="vertex 0: its position must be finite"):
        read(vertex=(XYZ, [row[:3] for row in rows]), face=(FACE, [[[0, 1, 2]]]))


def test_words_that_are_never_read_need_not_be_numbers(load):
    rows = [(*each, "NA") for each in SQUARE]
    text = ply("ascii", vertex=(f"{XYZ},float quality", rows), face=(FACE, [[[0, 1, 2]]]))
    assert_array_equal(corners(load("a.ply", text + b"The end\n").objects[0]), [SQUARE[:3]])


def test_a_face_with_too_few_uvs_goes_without(read):
    faces = [([0, 1, 2], [1, 1]), ([0, 2, 3], [0, 0, 1, 1, 0, 1])]
    with pytest.warns(SceneWarning, match="texcoord is ignored .* first in row 0"):
        (mesh,) = read(vertex=(XYZ, SQUARE), face=(f"{FACE},list uchar float texcoord", faces))
    assert_array_equal(mesh.uvs[mesh.triangles], [[[0, 0]] * 3, [[0, 0], [1, 1], [0, 1]]])


def test_points_that_are_nowhere_are_skipped(read):
    with pytest.warns(SceneWarning, match=r"points beyond .* \(1 in all"):
        (cloud,) = read(vertex=(XYZ, [(np.inf, 0, 0), (0, 3e38, 0), *SQUARE]))
    assert_array_equal(cloud.positions, SQUARE)


@pytest.mark.parametrize("unset", ["", ",uchar red,uchar green,uchar blue"])
def test_a_splat_has_the_colour_of_its_first_harmonic(read, unset):
    harmonics = [(0, 1.7724539, -1.7724539), (9, -9, 0.8862269)]
    rows = [(x, 0, 0, *f_dc, 5, *[0] * unset.count(",")) for x, f_dc in enumerate(harmonics)]
    names = f"{XYZ},float f_dc_0,float f_dc_1,float f_dc_2,float f_rest_0{unset}"
    (cloud,) = read(vertex=(names, rows))
    assert_allclose(cloud.colors, [[0.21404, 1, 0, 1], [1, 0, 0.52252, 1]], atol=1e-5)


def test_one_point(read):
    assert read(vertex=(XYZ, SQUARE[:1]))[0].radius > 0


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b" \n\n"])
def test_text_as_editors_save_it(load, ending):
    clean = ply("ascii", "comment pièce\nBy hand", vertex=(XYZ, SQUARE), face=(FACE, [[[0, 1, 2]]]))
    (mesh,) = load("pièce.ply", b"\xef\xbb\xbf" + clean.replace(b"\n", ending)).objects
    assert_array_equal(corners(mesh), [SQUARE[:3]])


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"vertex 4", b"vertex 199999999", r"vertex \d+: the file is cut short; .* 199,999,999"),
        (b"face 2", b"face 199999999", "face 2: the file is cut short"),
        (b"vertex 4", b"vertex 99999999999", ":4: .* passes the limit of 200,000,000 rows"),
        (b"vertex 4", b"vertex -4", ":4: .* is not a valid header line"),
        (b"float y", b"real y", ':6: "real" is not a type'),
        (b"float y", b"float w", 'no "vertex" rows with x, y and z'),
        (b"property list", b"propery list", ":9: .* is not a valid header line"),
        (b"end_header", b"", "the header is cut short"),
        (b"ply", b"OFF", "not a PLY file"),
        (b"", b"", "face 1: index 4 is out of range: there are 4 vertices"),
    ],
)
def test_errors_give_the_place(load, encoding, old, new, message):
    content = ply(encoding, vertex=(XYZ, SQUARE), face=(FACE, [[[0, 1, 2]], [[0, 2, 4]]]))
    with pytest.raises(SceneError, match=rf"a\.ply.*{message}"):
        load("a.ply", content.replace(old, new))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"1 1", "has 2 numbers"),
        (b"7 1 1 0", "has 4 numbers"),
        (b"1 1,5 0", '"1,5" is not'),
        (b"None None None", '"None" is not'),
    ],
)
def test_a_bad_row_of_text_is_an_error_only_if_a_face_uses_it(load, row, message):
    def read(*faces):
        text = ply("ascii", face=(FACE, faces), vertex=(XYZ, SQUARE)).replace(b"1 1 0", row)
        with pytest.warns(SceneWarning, match=rf"a\.ply:{13 + len(faces)}: .*{message}") as caught:
            (shape,) = load("a.ply", text).objects
        assert len(caught) == 1
        return shape

    rest = [*SQUARE[:2], SQUARE[3]]
    assert_array_equal(read().positions, rest)
    assert_array_equal(corners(read([[0, 1, 3]])), [rest])
    with pytest.raises(SceneError, match="vertex 2: its position must be"):
        read([[0, 1, 2]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"3 0 1 2", b"3 0 1", ":15: face 0 has 3 numbers"),
        (b"3 0 1 2", b"3 0 1 x", ':15: "x" is not a number'),
        (b" 0\n", b" 0 0\n", ":11: vertex 0 has 4 numbers"),
    ],
)
def test_errors_in_text_give_the_line(load, old, new, message):
    text = ply("ascii", vertex=(XYZ, SQUARE), face=(FACE, [[[0, 1, 2]]]))
    with pytest.raises(SceneError, match=message):
        load("a.ply", text.replace(old, new))


@pytest.mark.parametrize("after", [b"float t\n", b"vertex_indices\n"])
@pytest.mark.parametrize(
    "absent", ["float nx,float ny,float nz", "uchar r,uchar g,uchar b", "list uchar float texcoord"]
)
def test_last_properties_that_no_row_has_are_left_out(load, after, absent):
    vertices = f"{XYZ},float s,float t", [(*each, 0.5, 1) for each in SQUARE]
    text = ply("ascii", vertex=vertices, face=(FACE, [[[0, 1, 2]], [[0, 2, 3]]]))
    declared = "".join(f"property {each}\n" for each in absent.split(",")).encode()
    with pytest.warns(SceneWarning, match="no row has") as caught:
        (mesh,) = load("a.ply", text.replace(after, after + declared)).objects
    assert_array_equal(areas(mesh), [0.5, 0.5])
    assert_array_equal(mesh.uvs, [[0.5, 1]] * 4)
    assert (mesh.normals, mesh.colors, len(caught)) == (None, None, 1)


def test_points_that_are_mostly_unreadable_are_an_error(load):
    text = ply("ascii", vertex=(XYZ, [(0, 0, 0), ("0,5", 0, 0), ("1,5", 0, 0)]))
    with pytest.warns(SceneWarning), pytest.raises(SceneError, match=':10: "0,5" is not a number'):
        load("a.ply", text)


def test_colours_that_are_all_words_are_left_out(load):
    vertices = f"{XYZ},uchar r,uchar g,uchar b", [(*each, None, None, None) for each in SQUARE]
    with pytest.warns(SceneWarning, match='"None" is not a number'):
        (mesh,) = load("a.ply", ply("ascii", vertex=vertices, face=(FACE, [[[0, 1, 2]]]))).objects
    assert mesh.colors is None


VERTICES = (
    f"{XYZ},float s,float t,uchar red,uchar green,uchar blue",
    [(*p, 0, 1, 9, 9, 9) for p in SQUARE],
)
FACES = (
    f"{FACE},list int float texcoord,int texnumber",
    [([0, 1, 2], [0] * 6, 0), ([0, 1, 2, 3], [], 1)],
)
STRIPS = "list int int vertex_indices", [[[0, 1, 2, -1, 3]]]
JUNK = [b"\n", b" ", b"-", b"9", b"e99", b"nan", b"\xff" * 4, b"\x7f\x80", b"list int ", b"."]
SAMPLES = [
    edits(ply(encoding, vertex=VERTICES, **rest), JUNK)
    for encoding in ENCODINGS
    for rest in ({}, {"face": FACES}, {"tristrips": STRIPS})
]


@settings(max_examples=800)
@given(st.one_of(SAMPLES))
def test_damage_gives_a_scene_or_a_scene_error(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "damaged.ply").write_bytes(content)
    assert_loads_or_is_refused(path)
