import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sunlit.errors import SceneError, SceneWarning
from sunlit.formats.obj import geometry, read_obj
from sunlit.formats.text import blocks

VERTICES = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
CLEAN = VERTICES + "f 1 2 3\n"


@pytest.fixture(params=["one block", "many blocks"])
def read(request, tmp_path, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(blocks, "_BLOCK_CHARS", 3)

    def read(content):
        path = tmp_path / "model.obj"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_obj(path)

    return read


def test_positions_keep_double_precision(read):
    mesh = read("v 10000.000001 -2.5e-3 +.5\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    assert mesh.positions[0].tolist() == [10000.000001, -0.0025, 0.5]
    assert (mesh.name, mesh.normals, mesh.uvs) == ("model", None, None)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", " \t").replace("\n", " \n\t"),
        CLEAN.replace("\n", " # v 9 9 9\n"),
        CLEAN.replace("\n", "#note\n"),
        CLEAN.replace(" ", " \\\n"),
        CLEAN.replace(" ", "\\ \r\n"),
        CLEAN + "\\",
        "# from C:\\models\\\n" + CLEAN,
        ("# café\no pièce\n" + CLEAN).encode("latin-1"),
        ("o 表\n" + CLEAN).encode("shift_jis"),
        "mtllib a b.mtl\ng\ns off\nusemtl a/b\n" + CLEAN + "l 1 2\np 1\n",
        "v 0 0 0 1 0 0\nv 1 0 0 1\nv 0 1 0 .5 .5 .5 1\nf 1 2 3\n",
        "f 1 2 3\n" + VERTICES,
        VERTICES + "f 1// 2/ +03\n",
    ],
)
def test_spellings_of_one_triangle(read, content):
    mesh = read(content)
    assert_array_equal(mesh.positions[mesh.triangles], [TRIANGLE])


def test_negative_indices_count_from_the_face(read):
    mesh = read(
        f"{VERTICES}vn 0 0 1\nf -3//-1 -2//-1 -1//-1\nv 5 5 5\nvn 1 0 0\nf -1//-1 -2//-2 1//-1"
    )
    assert_array_equal(
        mesh.positions[mesh.triangles], [TRIANGLE, [[5, 5, 5], [0, 1, 0], [0, 0, 0]]]
    )
    assert_array_equal(mesh.normals[mesh.triangles][..., 0], [[0, 0, 0], [1, 0, 1]])


def test_vertices_split_only_where_attributes_differ(read):
    mesh = read(VERTICES + "vt 0.25 0.5 0\nvt 0.75\nf 1/1 2/1 3/1\nf 1/2 3/1 2/1\n")
    assert len(mesh.positions) == 4
    assert_array_equal(mesh.uvs[mesh.triangles[:, 0]], [[0.25, 0.5], [0.75, 0]])


@pytest.mark.parametrize(
    "broken", ["0", "nan", "-nan(ind)", "-1.#IND00", "1.#QNAN0", "1.#INF", "inf", "1e999"]
)
def test_broken_and_missing_normals_are_zero(read, broken):
    normals = f"vn {broken} {broken} {broken}\nvn 0 0 1\n"
    mesh = read(VERTICES + normals + "f 1//1 2//1 3//1\nf 1//2 2//2 3//2\nf 1 2 3\n")
    assert_array_equal(mesh.normals[mesh.triangles[:, 0]], [[0, 0, 0], [0, 0, 1], [0, 0, 0]])


def test_faces_without_area_are_harmless(read):
    mesh = read(CLEAN + "f 1 1 2\nf 1 2 2 1\nf 3 3 3 3 3\n")
    a, b, c = mesh.positions[mesh.triangles.T]
    assert np.cross(b - a, c - a)[:, 2].tolist() == [1, 0, 0, 0, 0, 0, 0]


def test_concave_faces_keep_their_attributes(read):
    outline = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
    rows = "".join(f"v {x} {y} 0\nvt {x} {y}\n" for x, y in outline)
    mesh = read(rows + "f 1/1 2/2 3/3 4/4 5/5 6/6")
    a, b, c = mesh.positions[mesh.triangles.T]
    assert np.abs(np.cross(b - a, c - a)).sum() / 2 == 3
    assert_array_equal(mesh.uvs, mesh.positions[:, :2])


NOT_FINITE = [
    *("nan", "-nan", "NaN", "-nan(ind)", "nan(snan)", "NaNQ", "nan0x7fffffff", "inf", "-Infinity"),
    *("1.#QNAN0", "-1.#IND00", "1.#INF00e+000", "1.#J", "-1.$", "∞", "1e999", "3.4e38"),
    pytest.param(f"{1e308:f}", id="the largest double"),
]


@pytest.mark.parametrize("junk", NOT_FINITE)
def test_rows_that_are_nowhere_and_in_no_face_cost_nothing(read, junk):
    rows = "".join(f"{keyword} {junk} 0 {junk}\n" for keyword in ("v", "vt", "vn"))
    mesh = read(f"{rows}{VERTICES}vt 0.5 0.25\nf 2/2 3/2 4/2\nl 1 2\np 1 0 x 99\n")
    assert_array_equal(mesh.positions[mesh.triangles], [TRIANGLE])
    assert_array_equal(mesh.uvs, [[0.5, 0.25]] * 3)


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("v 1 2", ':1: "v 1 2" has too few numbers'),
        ("v", ':1: "v" has too few numbers'),
        ("v None None None", ':1: "None" is not a number; such vertices are skipped .1 in all'),
        ("v nan 0 0\nf 1 2\nf 99\nf", ':2: faces with under 3 corners are skipped, first "f 1 2"'),
    ],
)
def test_other_junk_in_no_face_costs_one_warning(read, head, message):
    with pytest.warns(SceneWarning, match=message) as caught:
        mesh = read(f"{head}\n{VERTICES}f 2 3 4")
    assert_array_equal(mesh.positions[mesh.triangles], [TRIANGLE])
    assert len(caught) == 1


@pytest.mark.parametrize("index", ["1", "0", "-1", "4294967297"])
@pytest.mark.parametrize("corner", ["{}/{}", "{}//{}"])
def test_indices_of_an_attribute_that_is_missing(read, corner, index):
    with pytest.warns(SceneWarning, match=":4: .* statements is 0") as caught:
        mesh = read(VERTICES + "f " + " ".join(corner.format(v, index) for v in (1, 2, 3)))
    assert (len(mesh.triangles), mesh.uvs, mesh.normals, len(caught)) == (1, None, None, 1)


@pytest.mark.parametrize("junk", ["None", "nan", "1.5", "-", "9" * 20])
def test_a_corner_with_an_unreadable_index_goes_without(read, junk):
    rows = f"{VERTICES}vt 1 1\nvn 0 0 1\n"
    with pytest.warns(SceneWarning, match=':6: .*such corners have no "vt"'):
        mesh = read(f"{rows}f 1/1/1 2/{junk}/1 3/1/1")
    assert_array_equal(mesh.uvs, [[1, 1], [0, 0], [1, 1]])
    assert_array_equal(mesh.normals, [[0, 0, 1]] * 3)
    with pytest.warns(SceneWarning, match=':6: .*such corners have no "vn"'):
        mesh = read(f"{rows}f 1/1/{junk} 2/1// 3/1/1/1")
    assert_array_equal(mesh.uvs, [[1, 1]] * 3)
    assert mesh.normals is None


@pytest.mark.parametrize(
    "text",
    [
        "# by x\0 1.0\n" + CLEAN,
        "g box\0junk\n" + CLEAN,
        CLEAN.replace("\n", "\0\n"),
        CLEAN + "\0" * 999,
        CLEAN.rstrip() + "\0" * 999,
        CLEAN + "# part 2" + "\0" * 999,
    ],
    ids=["comment", "name", "each line", "padding", "no line break", "zeroed from a comment on"],
)
def test_zero_bytes_that_break_no_statement_cost_one_warning(read, monkeypatch, text):
    monkeypatch.setattr(blocks, "MAX_STATEMENT_BYTES", 99)
    with pytest.warns(SceneWarning, match="zero bytes are skipped") as caught:
        mesh = read(text)
    assert_array_equal(mesh.positions[mesh.triangles], [TRIANGLE])
    assert len(caught) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_refused(read, encoding):
    with pytest.raises(SceneError, match="not ASCII or UTF-8 text"):
        read(CLEAN.encode(encoding))


@pytest.mark.parametrize("last", ["", "vt", "vt -1.#IND00 0.5", "vt 0.5 1e30", "vt 0,5 1"])
def test_one_bad_uv_spoils_no_other(read, last):
    with pytest.warns(SceneWarning, match='such corners have no "vt"'):
        mesh = read(f"{VERTICES}vt 0 1\nvt 1 1\n{last}\nf 1/1 2/2 3/3")
    assert_array_equal(mesh.uvs, [[0, 1], [1, 1], [0, 0]])


def test_a_number_of_any_length(read):
    assert read(CLEAN.replace("v 1", "v 0." + "3" * 200)).positions[1, 0] == 1 / 3


def test_unknown_statements_warn_once(read):
    with pytest.warns(SceneWarning, match=r'model.obj:5: .*"curv 0 1 1 2"') as caught:
        read(CLEAN + "curv 0 1 1 2\nend\n")
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("f 0 1 2", ':4: "0" has an index of 0'),
        ("f 1 2 3\n\nf 1 2 04", ':6: "04" is out of range'),
        ("f 1 2 4294967297", ':4: "4294967297" is out of range'),
        ("f 1 2 -4\nv 0 0 0", ':4: "-4" reaches back'),
        ("f 1 \\\n2 \\\n3.0", ':6: "3.0" is not a face corner'),
        ("f 1 2 /1", ':4: "/1" is not a face corner'),
        ("f 1 2", ":1: the file has no faces"),
        ("v 1 2\nf 1 2 4", ':4: "v 1 2" has too few numbers'),
        ("v 1,5 2 3\nf 1 2 4", ':4: "1,5" is not a number'),
        ("v 1 2 3 v 4 5 6\nf 1 2 4", ':4: "v" is not a number'),
        ("v 1 NaN 3\nf 1 2 4", ':4: "NaN" must be finite'),
        ("v 1 2 1e10\nf 1 2 4", ':4: "1e10" must be finite and within'),
        ("\x89PNG\0\0IHDR", ":4: found a zero byte"),
        ("v 1 2\0\0\x003 4\nf 1 2 3", ":4: found a zero byte"),
        ("f 1 2 3\n\0\0\0 2 3", ":5: found a zero byte"),
        ("", ":1: the file has no faces"),
        ("solid cube", ':4: the file has no faces, and "solid cube" is unknown'),
    ],
)
def test_errors_give_the_line_and_the_value(read, tail, message):
    with pytest.raises(SceneError) as caught:
        read(VERTICES + tail)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("module", "limit", "value", "tail", "message"),
    [
        (blocks, "MAX_FILE_BYTES", 10, "", "the file has 32 bytes; the limit"),
        (blocks, "MAX_STATEMENT_BYTES", 20, "f" + " 1 \\\n" * 20, ":5: a statement passes"),
        (geometry, "MAX_CORNERS", 3, "f 1 2 3 1", ":5: .* limit of 3 corners"),
        (geometry, "MAX_TRIANGLES", 2, "f 1 2 3 1", ":5: .* limit of 2 triangles"),
    ],
)
def test_limits(read, monkeypatch, module, limit, value, tail, message):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(SceneError, match=message):
        read(CLEAN + tail)


SAMPLE = (VERTICES + "v 1 1 0\nvt 0 1\nvn 0 0 1\nf 1/1/1 2/1/1 -1/1/1 3//1 2 # end\n").encode()
JUNK = st.binary(max_size=3) | st.sampled_from(
    [b"/", b"-", b"\\\n", b"\n", b" ", b"#", b"0", b"e999", b"nan", b"9" * 20, b"\nf ", b"{}"]
)


@pytest.mark.filterwarnings("ignore::sunlit.errors.SceneWarning")
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 4), JUNK), max_size=3))
def test_damage_gives_a_mesh_or_a_scene_error(tmp_path_factory, edits):
    content = bytearray(SAMPLE)
    for start, length, junk in edits:
        content[start : start + length] = junk
    path = tmp_path_factory.getbasetemp() / "damaged.obj"
    path.write_bytes(content)
    try:
        outcome = read_obj(path).name
    except SceneError as error:
        outcome = str(error)
    assert outcome == "damaged" or outcome.startswith(f"{path}:")
