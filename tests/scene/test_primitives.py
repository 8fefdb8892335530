"""Simple shapes and quadrics, against their equations and against Mitsuba."""

import pickle
from dataclasses import replace

import mitsuba
import numpy as np
import pytest

import sunlit
from sunlit import AreaLight, Checker, Diffuse, ImageTexture, Kiss, Mesh, SceneError, Sphere
from sunlit.formats import unit_shapes
from sunlit.formats.placing import inside_out, simplest
from sunlit.pack.geometry import pack_geometry
from sunlit.pack.world import pack_scene
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene import quadrics
from sunlit.scene.primitives import Box, Cylinder, Disk, Rectangle
from sunlit.scene.transforms import rotate, scale, translate

PICTURE = ImageTexture(np.ones((2, 2)))
PLACE = translate((1, 2, 3)) @ rotate((1, 2, 0), 40)


def vertices(mesh):
    return mesh.positions @ mesh.to_world[:3, :3].T + mesh.to_world[:3, 3]


def face_vectors(mesh):
    a, b, c = vertices(mesh)[mesh.triangles.T]
    return np.cross(b - a, c - a) / 2


def area(mesh):
    return np.linalg.norm(face_vectors(mesh), axis=1).sum()


def volume(mesh):
    return np.vecdot(face_vectors(mesh), vertices(mesh)[mesh.triangles[:, 0]]).sum() / 3


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize(
    ("shape", "expected"), [(Rectangle((1, 2, 3), (2, 5), (0, 3, 4)), 10),
                            (Disk((1, 2, 3), 2, (0, 3, 4)), 4 * np.pi)],
)  # fmt: skip
def test_flat_shapes_lie_where_they_are_put(shape, expected):
    np.testing.assert_allclose(vertices(shape).mean(axis=0), (1, 2, 3))
    np.testing.assert_allclose(unit(face_vectors(shape)) - (0, 0.6, 0.8), 0, atol=1e-9)
    assert area(shape) == pytest.approx(expected, rel=5e-4)


@pytest.mark.parametrize("make", [Rectangle, Disk])
@pytest.mark.parametrize(
    ("normal", "right", "up"),
    [((1, 0, 0), (0, 0, -1), (0, 1, 0)), ((0, 1, 0), (1, 0, 0), (0, 0, -1))],
)
def test_pictures_stand_upright(make, normal, right, up):
    shape = make(normal=normal)
    on_page = vertices(shape) @ np.transpose([right, up])
    np.testing.assert_allclose(shape.uvs, on_page / np.ptp(on_page) + 0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (Box((1, 2, 3), (2, 3, 4), to_world=scale(2)), 192),
        (Cylinder((1, 2, 3), (1, 5, 7), 2), 20 * np.pi),
        (quadrics.sphere(2).moved(scale((1, 2, 3))), 64 * np.pi),
    ],
)
def test_solids_are_closed(shape, expected):
    assert volume(shape) == pytest.approx(expected, rel=1.1e-3)
    welded = np.unique(shape.positions, axis=0, return_inverse=True)[1][shape.triangles]
    edges = np.stack([welded, np.roll(welded, 1, axis=1)], axis=-1).reshape(-1, 2)
    assert sorted(edges.tolist()) == sorted(edges[:, ::-1].tolist())


def test_a_cylinder_is_a_glass_solid_between_its_ends():
    rod = Cylinder((1, 2, 3), (1, 5, 7), 0.5, material=sunlit.Glass())
    along = (vertices(rod) - (1, 2, 3)) @ (0, 0.6, 0.8)
    assert np.unique(along.round(9)).tolist() == [0, 5]
    assert area(Cylinder(capped=False)) == pytest.approx(2 * np.pi, rel=2e-4)
    packed = pack_scene(sunlit.Scene([rod], environment=None))
    assert (len(packed.solid_pieces), packed.leaky) == (1, [])


def test_many_shapes_become_instances_also_after_pickling():
    rods = [Cylinder((i, 0, 0), (i, 1 + i % 5, 1), 0.1) for i in range(600)]
    rods = pickle.loads(pickle.dumps([replace(rods[0], name="a").moved(PLACE), *rods]))
    packed = pack_geometry(dict(enumerate(rods)), np.zeros(3))
    assert len(packed.buffers.instances) == 601
    assert len(packed.buffers.triangles) == len(rods[0].triangles)


def test_digests_follow_the_picture():
    digest = Digests({}).of
    ball = quadrics.sphere(2)
    assert digest(Box(size=2)) == digest(Box().moved(scale(2))) != digest(Box())
    assert digest(pickle.loads(pickle.dumps(ball))) == digest(ball)
    assert digest(ball) == digest(
        Mesh(ball.positions, ball.triangles, ball.normals, ball.uvs, to_world=scale(2))
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Rectangle(size=(1, 0)), "size"),
        (lambda: Rectangle(normal=(0, 0, 0)), "normal"),
        (lambda: Box(size=(1, 2)), "size"),
        (lambda: Box(center=1), "center"),
        (lambda: Disk(radius=-1), "radius"),
        (lambda: Disk(material="red"), "material"),
        (lambda: Cylinder((1, 1, 1), (1, 1, 1)), "end must be apart from start"),
        (lambda: Cylinder(to_world=np.eye(3)), "to_world"),
        (lambda: quadrics.disk(1, 2), "inner_radius"),
        (lambda: quadrics.sphere(1, np.nan), "z_min"),
        (lambda: quadrics.paraboloid(1, -1, 0), "z_max"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(SceneError, match=message):
        make()


def on_sphere(v):
    polar = np.arccos(-0.5) + v * (np.arccos(0.75) - np.arccos(-0.5))
    return 2 * np.sin(polar), 2 * np.cos(polar)


@pytest.mark.parametrize(
    ("mesh", "profile"),
    [
        (quadrics.sphere(2, 1.5, -1, 250), on_sphere),
        (quadrics.disk(2, 0.5, 3, 250), lambda v: (2 - 1.5 * v, 3 + 0 * v)),
        (quadrics.disk(2, phi_max=250), lambda v: (2 - 2 * v, 0 * v)),
        (quadrics.cylinder(2, 4, 1, 250), lambda v: (2 + 0 * v, 1 + 3 * v)),
        (quadrics.cone(2, 3, 250), lambda v: (2 - 2 * v, 3 * v)),
        (quadrics.paraboloid(2, 1, 4, 250), lambda v: (np.sqrt(1 + 3 * v), 1 + 3 * v)),
        (
            quadrics.hyperboloid((2, -1, -1), (2, 1, 1), 250),
            lambda v: (2 + (2 * v - 1) * 1j, 2 * v - 1),
        ),
    ],
)
def test_quadrics_follow_pbrts_equations(mesh, profile):
    def surface(u, v):
        radius, z = profile(v)
        around = radius * np.exp(1j * np.radians(250) * u)
        return np.column_stack([around.real, around.imag, z])

    assert (mesh.uvs.min(axis=0).tolist(), mesh.uvs.max(axis=0).tolist()) == ([0, 0], [1, 1])
    u, v = mesh.uvs[mesh.triangles].mean(axis=1, dtype=float).T
    centres = vertices(mesh)[mesh.triangles].mean(axis=1)
    np.testing.assert_allclose(centres, surface(u, v), atol=2e-3)
    normals = unit(
        np.cross(surface(u + 1e-6, v) - surface(u, v), surface(u, v + 1e-6) - surface(u, v))
    )
    assert np.vecdot(unit(face_vectors(mesh)), normals).min() > 0.999
    if mesh.normals is not None:
        smooth = mesh.normals[mesh.triangles].mean(axis=1) @ np.linalg.inv(mesh.to_world[:3, :3])
        np.testing.assert_allclose(unit(smooth), normals, atol=1e-3)


@pytest.mark.parametrize(
    "mesh",
    [quadrics.sphere(0), quadrics.sphere(1, 2, 3), quadrics.disk(1, 1), quadrics.disk(0),
     quadrics.cone(phi_max=0), quadrics.cylinder(1, 2, 2), quadrics.paraboloid(1, 1, 1),
     quadrics.hyperboloid((0, 0, 0), (0, 0, 1))],
)  # fmt: skip
def test_a_quadric_with_no_extent_is_empty(mesh):
    assert area(mesh) == area(simplest(replace(mesh, light=AreaLight()))) == 0


@pytest.mark.parametrize("name", ["rectangle", "cube", "disk", "cylinder", "sphere"])
def test_unit_shapes_agree_with_mitsuba(name):
    mitsuba.set_variant("scalar_rgb")
    theirs = mitsuba.load_dict({"type": "scene", "shape": {"type": name}})
    mesh = getattr(unit_shapes, name)()
    assert area(mesh) == pytest.approx(theirs.shapes()[0].surface_area(), rel=6e-4)
    faces = np.random.default_rng(0).permutation(len(mesh.triangles))[:40]
    for corners, normal in zip(mesh.triangles[faces], unit(face_vectors(mesh))[faces], strict=True):
        point = vertices(mesh)[corners].mean(axis=0)
        hit = theirs.ray_intersect(mitsuba.Ray3f((point + normal).tolist(), (-normal).tolist()))
        np.testing.assert_allclose(hit.p, point, atol=6e-4)
        np.testing.assert_allclose(hit.uv, mesh.uvs[corners].mean(axis=0), atol=2e-3)
        assert np.dot(hit.n, normal) > 0.999


def test_turning_inside_out_keeps_arrays_shared():
    first, second = (inside_out(quadrics.sphere(radius)) for radius in (1, 2))
    assert volume(first) == pytest.approx(-volume(quadrics.sphere()))
    np.testing.assert_allclose(first.normals, -first.positions, atol=1e-7)
    assert first.triangles is second.triangles
    assert first.normals is second.normals


@pytest.mark.parametrize("material", [Diffuse(), Diffuse(Checker()), sunlit.Glass()])
def test_a_round_sphere_is_exact(material):
    mesh = replace(unit_shapes.sphere(), material=material, light=AreaLight(2), name="ball")
    ball = simplest(mesh.moved(PLACE.round(6) @ scale((2, -2, 2))))
    assert isinstance(ball, Sphere)
    assert (ball.material, ball.light, ball.name) == (material, AreaLight(2), "ball")
    np.testing.assert_allclose([*ball.center, ball.radius], [1, 2, 3, 2], rtol=1e-5)


@pytest.mark.parametrize(
    "mesh",
    [
        quadrics.sphere().moved(scale((1, 1, 1.01))),
        quadrics.sphere(z_max=0.9),
        inside_out(quadrics.sphere()),
        replace(quadrics.sphere(), material=Diffuse(sunlit.Ramp(Checker(), stops=[(0, PICTURE)]))),
        replace(quadrics.sphere(), material=Kiss(anisotropy=0.5)),
        replace(quadrics.sphere(), material=Diffuse(normal_map=Checker())),
        replace(quadrics.sphere(), light=AreaLight(PICTURE)),
        replace(quadrics.disk(), material=Diffuse(opacity=PICTURE)),
    ],
)
def test_other_quadrics_keep_their_mesh(mesh):
    assert simplest(mesh) is mesh


@pytest.mark.parametrize(
    ("mesh", "expected", "most"),
    [
        (quadrics.disk(2), 4 * np.pi, 126),
        (inside_out(quadrics.disk(2, 1, phi_max=180)), 1.5 * np.pi, 128),
        (inside_out(quadrics.sphere(2)), 16 * np.pi, 4000),
        (quadrics.sphere(2, z_min=0), 8 * np.pi, 2000),
    ],
)
def test_lamps_keep_their_power_in_few_triangles(mesh, expected, most):
    lamp = simplest(replace(mesh.moved(PLACE), light=AreaLight(3)))
    assert lamp.light == AreaLight(3)
    assert area(lamp) == pytest.approx(expected, rel=5e-4)
    assert volume(lamp) == pytest.approx(volume(mesh.moved(PLACE)), rel=5e-3)
    assert len(lamp.triangles) <= most
