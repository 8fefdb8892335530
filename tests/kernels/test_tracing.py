"""Embree, our own BVH and brute force, against each other and against double precision."""

import numpy as np
import pytest

from sunlit import Mesh, PointCloud, Polyhedron, Scene, Sphere, rotate, scale, translate
from sunlit.compiler.language import kernel, struct
from sunlit.devices.embree import EmbreeDevice, has_embree
from sunlit.devices.embree_scene import EmbreeScene
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.tracers import EMBREE, NO_EMBREE, Tracer
from sunlit.kernels.geometry.tracing import closest_hit, occluded
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.maths.vectors import Vec3
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.world import pack_scene
from sunlit.scene.vectors import unit_or_zero
from support.kernels import Native, OpenCl
from tools.shapes import cube, sphere

# A mesh at the origin with more vertices than any other keeps the scene from being recentred.
BALLAST = Mesh(np.zeros((20_000, 3)), np.zeros((0, 3), int))


@struct
class Answers:
    hit: Hit
    is_occluded: bool


@kernel
def ask(geometry: Geometry, tracer: Tracer, origin: Vec3, direction: Vec3) -> Answers:
    ray = Ray(origin, direction, 0.0, INFINITY, 0.0)
    return Answers(
        closest_hit(geometry, tracer, ray, False, False), occluded(geometry, tracer, ray)
    )


@pytest.fixture(scope="module", params=["embree", "bvh", "brute force", "opencl bvh"])
def trace(request):
    """Gives the distance to each ray's hit, which is infinite for a miss."""
    name = request.param
    if name == "embree" and not has_embree():
        pytest.skip("Embree has no build for this machine")
    backend = OpenCl() if name == "opencl bvh" else Native(4)

    def distances(objects, origins, directions):
        packed = pack_scene(Scene([*objects, BALLAST], environment=None))
        assert not packed.origin.any()
        scene = EmbreeScene(EmbreeDevice(1), packed, 4) if name == "embree" else None
        bvh, flag = pack_bvh(packed, 10**6 * (name == "brute force"), with_triangles=not scene)
        tracer = Tracer(scene.calls if scene else NO_EMBREE, bvh)
        flags = packed.flags | {flag} | ({EMBREE} if scene else set())
        found = backend.map(ask, packed.world.geometry, tracer, origins, directions, flags=flags)
        np.testing.assert_array_equal(found["is_occluded"], found["hit"]["primitive"] >= 0)
        return found["hit"]["distance"]

    return distances


def random_rays(count, seed=0):
    origins, directions = np.random.default_rng(seed).normal(size=(2, count, 3))
    return origins.astype(np.float32), unit_or_zero(directions).astype(np.float32)


def assert_mostly_close(found, expected, **tolerances):
    """Rounding may decide a ray that grazes an edge either way."""
    assert np.isfinite(expected).mean() > 0.1
    assert np.mean(~np.isclose(found, expected, **tolerances)) < 2e-3


@pytest.mark.parametrize("offset", [0, 1000])
def test_a_soup_of_triangles(trace, offset):
    random = np.random.default_rng(1)
    corners = np.float32(
        offset + random.normal(size=(400, 1, 3)) + 0.3 * random.normal(size=(400, 3, 3))
    )
    origins, directions = random_rays(3000)
    origins += offset
    a, b, c = corners.astype(float).swapaxes(0, 1)
    columns = np.broadcast_arrays(b - a, c - a, -directions[:, None])
    u, v, t = np.linalg.solve(np.stack(columns, -1), (origins[:, None] - a)[..., None])[..., 0].T
    expected = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min(axis=0)
    soup = Mesh(corners.reshape(-1, 3), np.arange(1200).reshape(-1, 3))
    assert_mostly_close(trace([soup], origins, directions), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("shape", [sphere(10), cube()], ids=["sphere", "cube"])
@pytest.mark.parametrize("degrees", [0, 33])
def test_no_ray_slips_through_an_edge_or_a_vertex(trace, shape, offset, degrees):
    closed = shape.moved(translate([offset] * 3) @ rotate((1, 2, 3), degrees) @ scale(4))
    corners = np.float32(shape.positions @ closed.to_world[:3, :3].T + offset)[shape.triangles]
    shares = np.array([0, 0.5, 1 / 3])[:, None, None, None]
    targets = np.reshape(corners + shares * (np.roll(corners, 1, axis=1) - corners), (-1, 3))
    targets = np.tile(targets, (1 + 8000 // len(targets), 1))
    origins = np.float32(offset + np.random.default_rng(0).uniform(-1, 1, targets.shape))
    origins[::2] = offset
    found = trace([closed], origins, unit_or_zero(targets - origins))
    np.testing.assert_allclose(found, np.linalg.norm(targets - origins, axis=1), rtol=1e-4)


def sphere_distances(centres, radius, origins, directions):
    offsets = centres - origins[:, None].astype(float)
    directions = unit_or_zero(directions.astype(float))
    middle = np.vecdot(offsets, directions[:, None])
    with np.errstate(invalid="ignore"):
        half = np.sqrt(middle**2 - np.vecdot(offsets, offsets) + radius**2)
    roots = np.stack([middle - half, middle + half])
    return np.where(roots > 0, roots, np.inf).min(axis=(0, 2))


def test_thousands_of_spheres(trace):
    centres = np.random.default_rng(2).normal(size=(2000, 3))
    rays = random_rays(2000)
    expected = sphere_distances(centres, 0.05, *rays)
    assert_mostly_close(trace([PointCloud(centres, 0.05)], *rays), expected, rtol=1e-4, atol=1e-6)


def test_a_wall_of_radius_1e5_is_as_precise_as_a_plane(trace):
    centre = unit_or_zero(np.array([1.0, -2, 3])) * (1e5 + 1)
    rays = random_rays(2000)
    expected = sphere_distances(centre[None], 1e5, *rays)
    assert_mostly_close(trace([Sphere(centre, 1e5)], *rays), expected, rtol=1e-4, atol=1e-5)


def test_a_tiny_sphere_far_away(trace):
    origins = np.float32(
        np.random.default_rng(0).uniform(-0.02, 0.02, (2000, 3)) + np.array([0, 0, 1000])
    )
    directions = np.broadcast_to(np.float32([0, 0, -1]), origins.shape)
    found = trace([Sphere((0, 0, 0), 0.01)], origins, directions)
    np.testing.assert_array_equal(np.isfinite(found), np.hypot(*origins.T[:2]) < 0.01)


def test_a_polyhedron_is_the_mesh_of_the_same_shape(trace):
    turn = rotate((1, 2, 3), 40)
    rays = random_rays(3000)
    normals = np.concatenate([turn[:3, :3].T, -turn[:3, :3].T])
    box = Polyhedron(np.column_stack([3 * normals, np.full(6, -3)]))
    assert_mostly_close(
        trace([box], *rays), trace([cube(to_world=turn)], *rays), rtol=1e-4, atol=1e-6
    )


def test_a_half_space_has_no_edge(trace):
    origins, directions = random_rays(2000)
    expected = (-1 - origins[:, 1]) / directions[:, 1]
    found = trace([Polyhedron([[0, 1, 0, 1]])], origins, directions)
    np.testing.assert_allclose(found, np.where(expected > 0, expected, np.inf), rtol=1e-5)
