import gzip
import math

import numpy as np
import pytest
from models.looking import corners, placed
from numpy.testing import assert_allclose, assert_array_equal

from pbrt.files import PLY, SQUARE, TRIANGLE, area, area_vectors, load, shape, write
from sunlit import SceneError, SceneWarning, Sphere
from sunlit.formats.pbrt import numbers, parts

PATTERN = 'Texture "t" "spectrum" "checkerboard" Material "diffuse" "texture reflectance" "t"'
COMMENT = " # c\n"
OCTAHEDRON = """Shape "loopsubdiv" "point3 P" [1 0 0  0 1 0  -1 0 0  0 -1 0  0 0 1  0 0 -1]
    "integer indices" [0 1 4  1 2 4  2 3 4  3 0 4  1 0 5  2 1 5  3 2 5  0 3 5]"""


def listed(array, gap=" "):
    return f"[{gap.join(map(str, np.ravel(array).tolist()))}]"


def test_triangles_get_default_uvs_only_if_something_reads_them():
    assert shape(SQUARE).uvs is None
    mesh = shape(f"{PATTERN} {SQUARE}")
    assert_array_equal(mesh.uvs[mesh.triangles], [[(0, 0), (1, 0), (1, 1)]] * 2)
    assert_array_equal(corners(mesh), corners(shape(SQUARE)))
    assert len(mesh.positions) == 5


def test_v3_s_spellings_of_a_mesh():
    mesh = shape(TRIANGLE.replace("point3", "point") + '"float st" [0 0 2 0 0 3]', version=3)
    assert_array_equal(mesh.uvs, [(0, 0), (2, 0), (0, 3)])


def test_given_tangents_are_kept():
    mesh = shape(f'{PATTERN} {TRIANGLE} "vector3 S" [0 1 0  0 1 0  0 1 0]')
    assert_array_equal(mesh.tangents, [(0, 1, 0, 1)] * 3)


def test_too_few_normals_are_left_out():
    with pytest.warns(SceneWarning, match='"N" has 1 values for 3 points'):
        assert shape(f'{TRIANGLE} "normal N" [0 0 1]').normals is None


@pytest.mark.parametrize("gap", [" ", "\n", "\r\n", ' # 1 "2 ] \n', "#\r"])
@pytest.mark.parametrize("scale", [1, 1e-7])
def test_long_lists_are_read_across_chunks(gap, scale, monkeypatch):
    monkeypatch.setattr(numbers, "_CHUNK_BYTES", 2503)
    random = np.random.default_rng(1)
    positions = random.integers(-999, 999, (1500, 3)) * scale
    indices = random.integers(0, 1500, (2000, 3))
    lists = f'"point3 P" {listed(positions, gap)} "integer indices" {listed(indices, gap)}'
    mesh = shape(f'Shape "trianglemesh" {lists}')
    assert_array_equal(mesh.positions, positions)
    assert_array_equal(mesh.triangles, indices)


def test_a_bad_number_deep_in_a_list_is_found_at_its_line(monkeypatch):
    monkeypatch.setattr(numbers, "_CHUNK_BYTES", 2503)
    with pytest.raises(SceneError, match='pbrt:5003: "P" takes finite numbers, not "1,5"'):
        load('Shape "trianglemesh" "point3 P" [' + "1 2 3 # c\n" * 5000 + "1,5 0 0]")


def test_merged_small_meshes_are_the_same_triangles(monkeypatch):
    random = np.random.default_rng(2)
    world = ""
    for index in range(60):
        count = 3 + index % 3
        world += f"AttributeBegin Translate {index} 0 0 Rotate {index} 1 2 3 "
        world += "Scale {} {} {} ".format(*random.uniform(-2, 2, 3))
        world += "ReverseOrientation " * (index % 5 == 0) + 'Material "conductor" ' * (index % 2)
        world += f'Shape "trianglemesh" "point3 P" {listed(random.random((count, 3)), COMMENT)}'
        world += f'"integer indices" [0 1 2  2 1 {count - 1}]' * (count > 3)
        world += f'"normal N" {listed(random.random((count, 3)) - 0.5)}' * (index % 4 < 2)
        world += " AttributeEnd\n"

    def triangles(scene):
        rows = np.concatenate(
            [
                np.c_[
                    corners(m).mean(axis=1),
                    area_vectors(m),
                    [m.material.tag == "Metal"] * len(m.triangles),
                ]
                for m in scene.objects
            ]
        )
        return rows[np.argsort(rows[:, 0])]

    apart = load(world)
    monkeypatch.setattr(parts, "SEPARATE_SHAPES", 0)
    together = load(world)
    assert len(together.objects) < 30 < len(apart.objects)
    assert_allclose(triangles(together), triangles(apart), atol=1e-9)


@pytest.mark.parametrize("indices", ["0 1 3", "0 1", "0 1 x", "0 1 -1", ""])
def test_a_fault_among_merged_meshes_keeps_its_line(indices, monkeypatch):
    monkeypatch.setattr(parts, "SEPARATE_SHAPES", 0)
    lines = [f'{TRIANGLE} "integer indices" [{each}]' for each in ("0 1 2", indices, "0 1 2")]
    with pytest.raises(SceneError, match='pbrt:4: "indices"'):
        load("\n".join(lines))


def test_a_flat_patch_is_two_triangles():
    mesh = shape(f'{PATTERN} Shape "bilinearmesh" "point3 P" [0 0 0  2 0 0  0 3 0  2 3 0]')
    assert_allclose(area_vectors(mesh), [(0, 0, 3)] * 2)
    assert_allclose(mesh.uvs * (2, 3), mesh.positions[:, :2])


def test_a_twisted_patch_follows_its_saddle():
    mesh = shape('Shape "bilinearmesh" "point3 P" [0 0 0  1 0 0  0 1 0  1 1 1]')
    x, y, z = corners(mesh).mean(axis=1).T
    assert_allclose(z, x * y, atol=5e-4)
    x, y, _ = mesh.positions.T
    assert_allclose(mesh.normals / mesh.normals[:, 2:], np.c_[-y, -x, 1 + 0 * x], atol=1e-6)


def test_a_texture_on_a_trapezium_is_mapped_bilinearly():
    mesh = shape(f'{PATTERN} Shape "bilinearmesh" "point3 P" [0 0 0  1 0 0  0 1 0  2 1 0]')
    u, v = mesh.uvs[mesh.triangles].mean(axis=1).T
    assert_allclose(corners(mesh).mean(axis=1)[:, 0], u * (1 + v), atol=1e-3)


@pytest.mark.parametrize("version", [3, 4])
def test_ply_files_with_quadrilaterals(version):
    write("Models/part.ply.gz", gzip.compress(PLY.encode()))
    statement = 'Shape "plymesh" "string filename" "models\\PART.ply.gz" '
    meshes = load(2 * statement, version=version).objects
    assert_allclose(sum(area_vectors(each).sum(axis=0) for each in meshes), (0, 0, 3))
    assert all(each.positions is meshes[0].positions for each in meshes)
    assert_array_equal(meshes[0].uvs, meshes[0].positions[:, :2])


@pytest.mark.parametrize("levels", [0, 1, 3])
def test_subdivision_ends_on_the_limit_surface(levels):
    mesh = shape(f'{OCTAHEDRON} "integer levels" {levels}')
    assert len(mesh.triangles) == 8 * 4**levels
    # With four neighbours that sum to zero, a vertex's limit is half of it at any level.
    assert_allclose(mesh.positions[4], (0, 0, 0.5), atol=1e-12)
    assert_allclose(mesh.normals[4], (0, 0, -1), atol=1e-6)


@pytest.mark.parametrize("fan", [1, 2, 3, 5, 7])
def test_limit_normals_are_those_of_the_refined_surface(fan):
    angles = np.arange(fan + 1) * 0.7
    rim = np.c_[np.cos(angles), np.sin(angles), 0.3 * np.sin(2 * angles)]
    indices = [(0, each, each + 1) for each in range(1, fan + 1)]
    cage = f'"point3 P" {listed([(0, 0, 0.1), *rim])} "integer indices" {listed(indices)}'
    mesh = shape(f'Shape "loopsubdiv" {cage} "integer levels" 5')
    a, b, c = corners(mesh).transpose(1, 0, 2)
    clockwise = np.cross(c - a, b - a)
    cosines = np.vecdot(mesh.normals[mesh.triangles[:, 0]], clockwise)
    assert np.quantile(cosines / np.linalg.norm(clockwise, axis=1), 0.05) > 0.995


def test_a_boundary_is_subdivided_as_a_curve():
    mesh = shape(SQUARE.replace("trianglemesh", "loopsubdiv") + '"integer levels" 1')
    assert_allclose(mesh.positions[2], (0.65, 0.65, 0))


def test_a_whole_sphere_is_exact():
    ball = shape('Translate 1 2 3 Rotate 30 1 0 0 Scale -2 2 2 Shape "sphere" "float radius" 3')
    assert isinstance(ball, Sphere)
    assert_allclose([*ball.center, ball.radius], (1, 2, 3, 6))


@pytest.mark.parametrize(
    ("statement", "expected", "top"),
    [
        ('"sphere" "float radius" 2 "float zmin" 1 "float phimax" 180', 2 * math.pi, 2),
        ('"disk" "float radius" 2 "float innerradius" 1 "float height" 5', 3 * math.pi, 5),
        ('"cylinder" "float radius" 2 "float zmax" 3 "float phimax" 90', 4 * math.pi, 3),
        ('"cone" "float radius" 3 "float height" 4', 15 * math.pi, 4),
        ('"paraboloid"', math.pi / 6 * (5**1.5 - 1), 1),
        ('"hyperboloid" "point p1" [1 0 0] "point p2" [1 0 2]', 4 * math.pi, 2),
    ],
)
def test_quadrics(statement, expected, top):
    mesh = shape(f"Shape {statement}")
    assert area(mesh) == pytest.approx(expected, rel=2e-3)
    assert placed(mesh)[:, 2].max() == pytest.approx(top)


def test_a_reversed_sphere_faces_its_centre():
    mesh = shape('ReverseOrientation Shape "sphere"')
    assert np.vecdot(area_vectors(mesh), corners(mesh).mean(axis=1)).max() <= 0


def test_a_ply_s_uvs_that_are_not_numbers_are_zero():
    write("part.ply", PLY.replace("2 0 0 2 0", "2 0 0 nan 1"))
    mesh = shape('Shape "plymesh" "string filename" "part.ply"', version=3)
    assert_array_equal(mesh.uvs[4], (0, 1))


def test_a_flag_left_from_pbrt_v2_does_not_part_shapes_from_their_material():
    first, second = load(2 * f'{TRIANGLE} "bool discarddegenerateUVs" "true" ', version=3).objects
    assert first.material is second.material


@pytest.mark.parametrize("order", [1, -1])
def test_a_texture_holds_against_a_colour_of_the_same_name(order):
    both = " ".join(['"texture Kd" "t"', '"rgb Kd" [1 0 0]'][::order])
    world = f'Texture "t" "color" "constant" "rgb value" [0 1 0] Material "matte" {both} {TRIANGLE}'
    assert shape(world, version=3).material.albedo == (0, 1, 0)


def test_a_height_field_covers_the_unit_square():
    statement = 'Shape "heightfield" "integer nu" 3 "integer nv" 2 "float Pz" [0 1 2  4 5 6]'
    mesh = shape(statement, version=3)
    assert_allclose(area_vectors(mesh), [(-0.5, -1, 0.25)] * 4)
    assert_array_equal(mesh.uvs, mesh.positions[:, :2])
    with pytest.raises(SceneError, match='pbrt:3: "Pz" must have 9 heights'):
        shape(statement.replace('nv" 2', 'nv" 3'), version=3)


def test_small_meshes_are_merged_if_they_have_the_same_alpha(monkeypatch):
    monkeypatch.setattr(parts, "SEPARATE_SHAPES", 0)
    meshes = load(3 * f'{TRIANGLE} "float alpha" .5 {TRIANGLE} ').objects
    assert [(len(each.triangles), each.material.opacity) for each in meshes] == [(3, 0.5), (3, 1)]


DISPLACED = """Shape "plymesh" "string filename" "a.ply" "texture displacement" "t"
    "float edgelength" .5 Texture "t" "float" "bilerp" "float v01" 0 "float v10" 1"""


@pytest.mark.parametrize(
    ("header", "before", "longest", "side"),
    [
        ("", "", 0.5, 1),
        ("", "Scale 4 4 4 ReverseOrientation", 0.125, -1),
        ('Option "float displacementedgescale" 0.5', "", 0.25, 1),
    ],
)
def test_a_displaced_ply_file_is_cut_by_lengths_in_the_world(header, before, longest, side):
    write("a.ply", PLY)
    mesh = shape(f"{before} {DISPLACED}", header)
    assert_allclose(mesh.positions[:, 2], mesh.positions[:, 0], atol=1e-6)
    flat = mesh.positions[mesh.triangles, :2]
    assert longest / 2 < np.linalg.norm(flat - np.roll(flat, 1, axis=1), axis=2).max() < longest
    assert (np.sign(area_vectors(mesh)[:, 2]) == side).all()


def test_a_mirrored_quadric_is_inside_out_where_that_shows():
    glass = shape('Material "dielectric" Scale -1 1 1 Shape "disk"')
    assert area_vectors(glass)[:, 2].sum() < 0
    assert isinstance(shape('Scale -1 1 1 Shape "sphere"'), Sphere)
    with pytest.warns(SceneWarning, match="mirrored light"):
        shape('AreaLightSource "diffuse" Scale -1 1 1 Shape "sphere"')


def test_an_empty_mesh_is_left_out():
    with pytest.warns(SceneWarning, match="empty"):
        assert not load('Shape "trianglemesh" "integer indices" [] "point3 P" [ ]').objects


@pytest.mark.parametrize("mirror", ["", "Scale -1 1 1"])
def test_a_normal_map_s_green_is_across_the_normal_whichever_way_v_runs(mirror):
    write("n.ppm", b"P6 1 1 255\n\x80\xff\xff")
    surface = f'Material "diffuse" "string normalmap" "n.ppm" {mirror}'
    mesh = shape(f'{surface} {TRIANGLE} "point2 uv" [0 1  1 1  0 0]')
    assert_allclose(mesh.tangents, np.tile((1, 0, 0, -1 if mirror else 1), (3, 1)))


@pytest.mark.parametrize(
    ("version", "normals", "expected"),
    [
        (4, False, ("surface", False, 1)),
        (4, True, ("tangent", False, 1)),
        (3, True, ("tangent", True, -1)),
    ],
)
def test_a_bump_map_has_pbrt_s_frame_on_smooth_triangles(version, normals, expected):
    surface = 'Texture "t" "float" "bilerp" Material "matte" "texture bumpmap" "t"'
    smooth = '"normal N" [0 0 1  0 0 1  0 0 1]' * normals
    bumpy = shape(f"{surface} {TRIANGLE} {smooth}", version=version).material
    assert (bumpy.height_frame, bumpy.height_in_uvs, bumpy.height_scale) == expected
