"""Meshes, subdivision, solids, curves and points."""

import numpy as np
import pytest
from models.looking import areas, corners, placed

import sunlit
from sunlit.formats.usd import meshes
from sunlit.scene import curves
from usd.stages import BINDS, BOX, FLAT, SQUARE, TWO_SQUARES, at, bound, load, material, names, prim


def only(kind, *lines, **options):
    [shape] = load(prim(kind, "it", *lines), **options).objects
    return shape


def reds(values, interpolation, more=""):
    colors = ", ".join(f"({each}, 0, 0)" for each in values)
    return (
        f'color3f[] primvars:displayColor = [{colors}] (interpolation = "{interpolation}")\n{more}'
    )


def volume(mesh):
    return np.linalg.det(corners(mesh)).sum() / 6


@pytest.mark.parametrize("orientation", ["rightHanded", "leftHanded"])
@pytest.mark.parametrize(
    ("primvar", "expected"),
    [
        (reds([1, 2], "uniform"), lambda x, y, face: 1 + face),
        (reds([0, 1, 2, 3, 4, 5], "vertex"), lambda x, y, face: x + 3 * y),
        (reds([0, 1, 2, 3, 4, 5], "varying"), lambda x, y, face: x + 3 * y),
        (reds([0, 1, 4, 3, 8, 9, 12, 11], "faceVarying"), lambda x, y, face: x + 3 * y + 7 * face),
        (
            reds([5, 7], "faceVarying", "int[] primvars:displayColor:indices = [0,0,1,1,0,0,1,1]"),
            lambda x, y, face: 5 + 2 * y,
        ),
    ],
    ids=["uniform", "vertex", "varying", "faceVarying", "indexed"],
)
@pytest.mark.parametrize("scheme", ["none", "bilinear", "catmullClark"])
def test_every_interpolation(primvar, expected, scheme, orientation):
    settings = f'token subdivisionScheme = "{scheme}"', f'token orientation = "{orientation}"'
    mesh = only("Mesh", TWO_SQUARES, primvar, *settings)
    x, y, _ = corners(mesh).T
    found = mesh.colors[mesh.triangles.T, 0]
    assert found == pytest.approx(expected(x, y, x.mean(axis=0) > 1) + 0 * x, abs=1e-5)
    assert areas(mesh).sum() == pytest.approx(2 if orientation == "rightHanded" else -2)


def test_constant_primvars_are_inherited_and_go_into_the_material():
    paint = reds([0.25], "constant"), "float[] primvars:displayOpacity = [0.5]"
    mesh = only("Xform", *paint, prim("Mesh", "m", SQUARE, FLAT))
    assert mesh.colors is None
    assert mesh.material == sunlit.Diffuse((0.25, 0, 0), opacity=0.5)


def test_a_primvar_of_the_wrong_length_is_ignored():
    with pytest.warns(sunlit.SceneWarning, match="displayColor is ignored"):
        only("Mesh", TWO_SQUARES, FLAT, reds([1, 1, 1], "vertex"))


def test_subsets_and_holes():
    subset = prim("GeomSubset", "right", "int[] indices = [1]", bound("/b"), meta=BINDS)
    mesh = prim("Mesh", "m", TWO_SQUARES, FLAT, bound("/a"), subset, meta=BINDS)
    scene = load(material("a"), material("b"), mesh)
    found = {each.name: (each.material.name, placed(each)[:, 0].min()) for each in scene.objects}
    assert found == {"/m": ("a", 0), "/m/right": ("b", 1)}
    assert placed(only("Mesh", TWO_SQUARES, "int[] holeIndices = [0]"))[:, 0].min() == 1


def test_vertices_are_split_only_where_their_values_differ():
    normals = f'normal3f[] normals = {[(0, 0, 1)] * 8} (interpolation = "faceVarying")'
    mesh = only("Mesh", TWO_SQUARES, normals)  # With normals and no scheme, it is polygons.
    assert (len(mesh.positions), len(mesh.triangles)) == (6, 4)


def test_a_cube_ends_on_its_limit_surface():
    mesh = only("Mesh", BOX)
    diagonal = mesh.positions @ np.ones(3)
    assert mesh.positions[diagonal.argmax()] == pytest.approx([0.5] * 3)
    assert mesh.positions.max() == pytest.approx(68 / 81)
    assert mesh.normals[diagonal.argmax()] == pytest.approx([3**-0.5] * 3)


def test_loops_scheme_ends_on_its_limit_surface():
    tetrahedron = """point3f[] points = [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2]"""
    mesh = only("Mesh", tetrahedron, 'token subdivisionScheme = "loop"')
    assert mesh.positions[0] == pytest.approx([0.2] * 3)


def test_creases_and_corners_sharpen():
    def creased(sharpness):
        chains = "int[] creaseIndices = [0,1,3,2,0, 4,5,7,6,4, 0,4, 1,5, 2,6, 3,7]"
        lengths = "int[] creaseLengths = [5, 5, 2, 2, 2, 2]"
        return only("Mesh", BOX, chains, lengths, f"float[] creaseSharpnesses = {[sharpness] * 6}")

    volumes = [volume(creased(each)) for each in (0, 0.5, 1, 2.5, 10)]
    assert (np.diff(volumes) > 0.3).all()
    assert volumes[-1] == pytest.approx(8)
    assert np.abs(creased(10).normals).max(axis=1) == pytest.approx(1)
    spiked = only("Mesh", BOX, "int[] cornerIndices = [7]", "float[] cornerSharpnesses = [10]")
    assert spiked.positions.sum(axis=1).max() == 3


def test_boundary_rules():
    rounded = only("Mesh", SQUARE, 'token interpolateBoundary = "edgeOnly"')
    assert rounded.positions[0] == pytest.approx([1 / 6, 1 / 6, 0])
    with pytest.raises(sunlit.SceneError, match="nothing to draw"):
        only("Mesh", SQUARE, 'token interpolateBoundary = "none"')


def test_many_or_dense_meshes_are_subdivided_less():
    def levels(*sizes):
        budget = meshes.Budget()
        budget._corners = dict(enumerate(sizes))
        return [budget.levels(each) for each in sizes]

    assert levels(24, 5000, 100_000, 4_000_000) == [4, 3, 1, 0]
    assert set(levels(*[5000] * 100)) == {1}


@pytest.mark.parametrize(
    ("kind", "lines", "half_size", "expected"),
    [
        ("Cube", "double size = 4", (2, 2, 2), 64),
        ("Cylinder", 'token axis = "X"\ndouble height = 6', (3, 1, 1), 6 * np.pi),
        ("Cone", 'token axis = "Y"\ndouble radius = 2', (2, 1, 2), 8 * np.pi / 3),
        ("Cylinder_1", "double radiusTop = 2", (2, 2, 1), 14 * np.pi / 3),
        ("Capsule", "", (0.5, 0.5, 1), np.pi * (1 / 4 + 1 / 6)),
        ("Plane", "double width = 4", (2, 1, 0), 0),
        ("Plane", 'double width = 4\ntoken axis = "Y"', (2, 0, 1), 0),
        ("Plane", 'double width = 4\ntoken axis = "X"', (0, 1, 2), 0),
    ],
)
def test_solids(kind, lines, half_size, expected):
    mesh = only(kind, lines)
    assert placed(mesh).max(axis=0) == pytest.approx(half_size, abs=1e-6)
    assert volume(mesh) == pytest.approx(expected, rel=2e-3)


def test_a_sphere_is_exact_unless_it_is_stretched():
    ball = only("Sphere", "double radius = 2", at(5))
    assert (ball.radius, tuple(ball.center)) == (2, (5, 0, 0))
    stretch = 'float3 xformOp:scale = (1, 3, 1)\ntoken[] xformOpOrder = ["xformOp:scale"]'
    assert placed(only("Sphere", stretch)).max(axis=0) == pytest.approx([1, 3, 1])


def test_a_stage_comes_in_metres_with_y_up():
    stage = {"meta": 'upAxis = "Z"', "metres": 0.01}
    assert only("Sphere", at(100, 200, 300), **stage).center == pytest.approx([1, 3, -2])
    assert only("Sphere", at(100, 200, 300), **stage, up="z").center == pytest.approx([1, 2, 3])


def test_purpose_visibility_and_the_rest_of_what_is_not_drawn():
    ball = prim("Sphere", "ball")
    scene = load(
        *(prim("Scope", e, f'token purpose = "{e}"', ball) for e in ("render", "proxy", "guide")),
        prim("Xform", "hidden", 'token visibility = "invisible"', ball),
        prim("Xform", "off", ball, meta="active = false"),
        f'class "kind" {{\n{ball}}}\nover "loose" {{\n{ball}}}',
    )
    assert names(scene) == ["/render/ball"]


def test_unknown_gprims_get_one_warning():
    with pytest.warns(sunlit.SceneWarning, match="NurbsPatch are not drawn") as caught:
        load(prim("NurbsPatch", "a"), prim("NurbsPatch", "b"), prim("Cube", "c"))
    assert len(caught) == 1


ZIGZAG = "point3f[] points = [(0,0,0), (6,6,0), (12,0,0), (18,6,0)]\nint[] curveVertexCounts = [4]"


@pytest.mark.parametrize(
    ("basis", "wrap", "knots"),
    [
        ("bezier", "nonperiodic", [(0, 0), (18, 6)]),
        ("bspline", "nonperiodic", [(6, 4), (12, 2)]),
        ("bspline", "pinned", [(0, 0), (6, 4), (12, 2), (18, 6)]),
        ("bspline", "periodic", [(6, 4), (12, 2), (14, 4), (4, 2), (6, 4)]),
        ("catmullRom", "nonperiodic", [(6, 6), (12, 0)]),
        ("catmullRom", "pinned", [(0, 0), (6, 6), (12, 0), (18, 6)]),
    ],
)
def test_cubic_curves(basis, wrap, knots):
    count = len(knots) - (wrap == "periodic")
    widths = f'float[] widths = {[*range(2, 2 * count + 2, 2)]} (interpolation = "varying")'
    found = only(
        "BasisCurves", ZIGZAG, f'token basis = "{basis}"', f'token wrap = "{wrap}"', widths
    )
    assert found.basis in curves.BASES
    assert found.points[::3, :2] == pytest.approx(np.array(knots))
    assert found.radius[::3][:count] == pytest.approx(np.arange(count) + 1)


def test_linear_curves_and_points():
    loop = 'token type = "linear"', 'token wrap = "periodic"', "float[] widths = [0.5]"
    ring = only("BasisCurves", ZIGZAG, *loop, reds([0.5], "uniform"))
    assert (ring.radius, ring.points[:, 0].tolist()) == (0.25, [0, 6, 12, 18, 0])
    assert (ring.colors == (0.5, 0, 0, 1)).all()
    cloud = only("Points", ZIGZAG, "float[] widths = [2, 4, 6, 8]", reds([0, 1, 0, 1], "vertex"))
    assert (cloud.radius.tolist(), cloud.colors[:, 0].tolist()) == ([1, 2, 3, 4], [0, 1, 0, 1])
