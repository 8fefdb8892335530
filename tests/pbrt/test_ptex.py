"""Ptex textures, on files that are written here by the format's published layout."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pbrt.files import TRIANGLE, shape, write
from sunlit import SceneError, TextureBudget
from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.pack.textures import REFLECTANCE, TexturePacker

CONSTANT, ZIPPED, DIFFERENCES, TILED = range(4)
TYPES = [np.dtype(each) for each in ("u1", "<u2", "<f2", "<f4")]
TWO_PATCHES = """Shape "bilinearmesh" "point3 P" [0 0 0  1 0 0  0 1 0  1 1 0  2 0 0  2 1 0]
    "integer indices" [0 1 2 3  1 4 3 5] "integer faceIndices" [1 0]"""


def block(texels, encoding):
    if encoding == CONSTANT:
        return texels[0, 0].tobytes()
    if encoding == TILED:
        tiles = [tile for row in np.vsplit(texels, 2) for tile in np.hsplit(row, 2)]
        table, blocks = with_table(tiles, [ZIPPED, ZIPPED, DIFFERENCES, ZIPPED])
        return struct.pack("<BBI", *log_size(tiles[0]), len(table)) + table + blocks
    planes = texels.transpose(2, 0, 1).ravel()
    if encoding == DIFFERENCES and planes.dtype.kind == "u":
        planes = np.diff(planes, prepend=planes.dtype.type(0))
    return zlib.compress(planes.tobytes())


def with_table(images, encodings):
    blocks = [*map(block, images, encodings)]
    words = [len(each) | encoding << 30 for each, encoding in zip(blocks, encodings, strict=True)]
    return zlib.compress(np.array(words, "<u4").tobytes()), b"".join(blocks)


def log_size(texels):
    return texels.shape[1].bit_length() - 1, len(texels).bit_length() - 1


def ptex(faces, encodings=None, *, joins=(), is_quads=True):
    """Each of the `joins` is a face and its edge, and another face and its edge."""
    encodings = encodings or [ZIPPED] * len(faces)
    neighbours = np.full((len(faces), 4), -1)
    edges = np.zeros(len(faces), int)
    for a, a_edge, b, b_edge in [*joins, *(each[2:] + each[:2] for each in joins)]:
        neighbours[a, a_edge] = b
        edges[a] |= b_edge << 2 * a_edge
    rows = zip(faces, edges, encodings, neighbours, strict=True)
    infos = b"".join(
        struct.pack("<4B4i", *log_size(face), edge, encoding == CONSTANT, *beside)
        for face, edge, encoding, beside in rows
    )
    infos = zlib.compress(infos)
    constants = zlib.compress(b"".join(each[0, 0].tobytes() for each in faces))
    table, blocks = with_table(faces, encodings)
    level = struct.pack("<QII", len(table + blocks), len(table), len(faces))
    kinds = is_quads, TYPES.index(faces[0].dtype), -1, faces[0].shape[2], 1, len(faces)
    sizes = 40, len(infos), len(constants), len(level), 4, len(table + blocks), 0, 0
    header = struct.pack("<4sIIIiHHI5IQII", b"Ptex", 1, *kinds, *sizes)
    return header + bytes(40) + infos + constants + level + table + blocks + bytes(8)


def painted(contents, options='"string encoding" "linear"', geometry=TRIANGLE, **keywords):
    write("paint.ptx", contents)
    texture = f'Texture "t" "spectrum" "ptex" "string filename" "paint.ptx" {options}'
    return shape(f'{texture} Material "matte" "texture Kd" "t" {geometry}', **keywords)


def colors(mesh, face, uvs, budget=TextureBudget()):
    points = np.zeros(len(uvs), dtype_of(TexturePoint))
    points["first"]["uv"] = uvs
    points["second"]["uv"] = face + 0.5, 0
    packer = TexturePacker(np.zeros(3))
    start = packer.add(mesh.material.albedo, REFLECTANCE)
    return packer.evaluate(packer.finish(budget)[0], start, points)[:, :3]


def noise(height, width, channels=3, dtype=TYPES[0]):
    values = np.random.default_rng(height * width).random((height, width, channels))
    return (values * np.iinfo(dtype).max if dtype.kind == "u" else values).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize("channels", [1, 3])
def test_each_face_shows_its_own_texels(dtype, channels):
    faces = [noise(*size, channels, dtype) for size in ((1, 1), (2, 8), (4, 2), (8, 4), (2, 2))]
    mesh = painted(ptex(faces, [CONSTANT, ZIPPED, DIFFERENCES, TILED, ZIPPED]))
    white = np.iinfo(dtype).max if dtype.kind == "u" else 1
    for number, face in enumerate(faces):
        centres = (np.argwhere(np.ones(face.shape[:2])) + 0.5) / face.shape[:2]
        expected = face.reshape(-1, channels) * np.ones(3) / white
        assert_allclose(colors(mesh, number, centres[:, ::-1]), expected, atol=1e-5)


@pytest.mark.parametrize("edge", range(4))
def test_no_seam_shows_between_neighbours(edge):
    mesh = painted(ptex([noise(4, 4), noise(4, 4)[::-1] // 2], joins=[(0, 1, 1, edge)]))
    shares = np.linspace(0.125, 0.875, 7)[:, None]
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    here = corners[1] + (corners[2] - corners[1]) * shares
    there = corners[edge + 1] + (corners[edge] - corners[edge + 1]) * shares
    assert_allclose(colors(mesh, 0, here), colors(mesh, 1, there), atol=1e-5)
    assert_allclose(colors(mesh, 0, [(0, 0)])[0], noise(4, 4)[0, 0] / 255, atol=1e-5)


def test_a_triangle_s_texels_are_unfolded():
    face = noise(4, 4, dtype=TYPES[3])
    mesh = painted(ptex([face], is_quads=False))
    assert_allclose(colors(mesh, 0, [(0.375, 0.125)])[0], (face[0, 1] + face[2, 3]) / 2, atol=1e-6)


@pytest.mark.parametrize(("options", "version", "gamma"), [("", 4, 2.2), ('"float gamma" 2', 3, 2)])
def test_texels_are_decoded(options, version, gamma):
    mesh = painted(ptex([noise(1, 1)]), options, version=version)
    assert_allclose(colors(mesh, 0, [(0.5, 0.5)]), (noise(1, 1)[0] / 255) ** gamma, rtol=1e-3)


@pytest.mark.parametrize(("version", "expected"), [(3, (-0.5, 0.5**2.2, 2)), (4, (0, 0.5**2.2, 1))])
def test_floats_beyond_0_and_1_are_decoded_as_each_version_does(version, expected):
    mesh = painted(ptex([np.array([[(-0.5, 0.5, 2)]], TYPES[3])]), "", version=version)
    assert_allclose(colors(mesh, 0, [(0.5, 0.5)])[0], expected, rtol=1e-5)


def test_no_other_face_shows_beyond_the_uvs_or_under_a_budget():
    mesh = painted(ptex([np.full((16, 16, 1), shade, TYPES[0]) for shade in (0, 255, 0, 0)]))
    assert_allclose(colors(mesh, 1, [(-3, 0.5), (1.5, 9)]), 1)
    with pytest.raises(SceneError, match=r"budget.*the image of scene\.pbrt:3"):
        colors(mesh, 1, [(0, 0)], TextureBudget(0.001, shrink=True))


def test_faces_are_numbered_as_the_mesh_says():
    write(
        "faces.ply",
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
        "property float z\nelement face 2\nproperty list uchar int vertex_indices\n"
        "property int face_indices\nend_header\n0 0 0\n1 0 0\n1 1 0\n2 0 0\n3 0 1 2 1\n3 1 3 2 0\n",
    )
    for geometry in TWO_PATCHES, 'Shape "plymesh" "string filename" "faces.ply"':
        mesh = painted(ptex([noise(1, 1)] * 2), geometry=geometry)
        is_left = mesh.positions[mesh.triangles, 0].mean(axis=1) < 1
        assert_allclose(mesh.second_uvs[mesh.triangles[:, 0], 0], is_left + 0.5)
    with pytest.raises(SceneError, match=r"scene.pbrt:3: there is no face 1 in"):
        painted(ptex([noise(1, 1)]), geometry=TWO_PATCHES)


def test_thousands_of_faces_are_told_apart():
    faces = [np.full((1, 1, 1), number, TYPES[1]) for number in range(5000)]
    mesh = painted(ptex(faces, [CONSTANT] * len(faces)))
    for number in 0, 4095, 4096, 4999:
        assert_allclose(colors(mesh, number, [(0.3, 0.9)]) * 65535, number, atol=0.01)


def test_the_last_face_of_a_large_file_has_precise_slopes():
    ramp = np.tile(np.arange(2, dtype=TYPES[3])[:, None], (2, 1, 1))
    [near, far] = colors(painted(ptex([ramp] * 5000)), 4999, [(0.3, 0.5), (0.3005, 0.5)])
    assert_allclose((far - near) / 0.0005, 2, rtol=1e-3)


def test_flat_faces_may_inflate_to_the_free_allowance():
    mesh = painted(ptex([np.zeros((512, 512, 3), TYPES[0])] * 60))
    assert len(mesh.material.albedo.cells) == 60


def test_a_file_that_claims_vast_faces_is_refused():
    vast = np.broadcast_to(noise(1, 1), (1 << 15, 1 << 15, 3))
    contents = ptex([vast], [CONSTANT])
    honest = zlib.compress(struct.pack("<4B4i", 15, 15, 0, 1, *[-1] * 4))
    claimed = zlib.compress(struct.pack("<4B4i", 15, 15, 0, 0, *[-1] * 4))
    header = bytearray(contents[:104])
    header[32:36] = struct.pack("<I", len(claimed))
    with pytest.raises(SceneError, match=r"paint\.ptx.*limit"):
        painted(bytes(header) + claimed + contents[104 + len(honest) :])


def test_damage_is_an_error_at_the_texture_s_line():
    whole = ptex([noise(2, 2), noise(4, 4)], [DIFFERENCES, TILED], joins=[(0, 1, 1, 3)])
    random = np.random.default_rng(0)
    causes = set()
    for place in range(len(whole)):
        changed = whole[:place] + bytes([random.integers(256)]) + whole[place + 1 :]
        for contents in changed, whole[:place]:
            try:
                painted(contents)
            except SceneError as error:
                causes.add(str(error))
    assert len(causes) > 5
    assert all(each.startswith("scene.pbrt:3: paint.ptx: ") for each in causes)
