"""Both tracers on curves and on moving things, against double precision."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import Box, Curves, PointCloud, Scene, Sphere, rotate, scale, translate
from sunlit.compiler.language import kernel, struct
from sunlit.devices.embree import EmbreeDevice, has_embree
from sunlit.devices.embree_scene import EmbreeScene
from sunlit.kernels.geometry.attributes import tangent_space
from sunlit.kernels.geometry.curves import sample_curve
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import CURVES, INSTANCES, MOTION, SHAPES, Geometry
from sunlit.kernels.geometry.surfaces import Surface, as_whole_fibre, face_at, step_off
from sunlit.kernels.geometry.tracers import EMBREE, NO_EMBREE, TREE, Tracer
from sunlit.kernels.geometry.tracing import closest_hit, occluded
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ZERO, Vec3
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.world import pack_scene
from sunlit.scene.motion import transforms_at
from sunlit.scene.shapes import keys_of
from sunlit.scene.vectors import unit_or_zero
from support.kernels import Native, OpenCl
from tools.shapes import sphere


@struct
class Found:
    distance: float
    is_occluded: bool
    surface: Surface
    tangent: Vec3
    far_side: Vec3


NOTHING = Found(INFINITY, False, Surface(ZERO, 0.0, 0.0, ZERO, ZERO, 0.0, NONE), ZERO, ZERO)


@kernel
def ask(geometry: Geometry, tracer: Tracer, origin: Vec3, direction: Vec3, time: float) -> Found:
    ray = Ray(origin, direction, 0.0, INFINITY, time)
    hit = closest_hit(geometry, tracer, ray, False, False)
    is_occluded = occluded(geometry, tracer, ray)
    if hit.primitive == NONE:
        return replace(NOTHING, is_occluded=is_occluded)
    surface = face_at(geometry, ray, hit)
    space = tangent_space(geometry, hit, geometry.objects[surface.object], surface.normal)
    far_side = step_off(as_whole_fibre(geometry, hit, surface), True)
    return Found(hit.distance, is_occluded, surface, space.x, far_side)


@pytest.fixture(scope="module", params=["embree", "opencl"])
def tracer_of(request):
    """For some objects, a function from rays to what they find. All scenes share one compile."""
    is_embree = request.param == "embree"
    if is_embree and not has_embree():
        pytest.skip("Embree has no build for this machine")
    backend = Native(4) if is_embree else OpenCl()
    flags = {CURVES, INSTANCES, MOTION, SHAPES, TREE} | ({EMBREE} if is_embree else set())
    speck = Sphere((0, 50, 0), 1e-6, motion=translate((0, 1, 0)))

    def load(*objects):
        packed = pack_scene(Scene([*objects, speck], environment=None))
        scene = EmbreeScene(EmbreeDevice(1), packed, 4) if is_embree else None
        bvh, _ = pack_bvh(packed, 0, with_triangles=not is_embree)

        def trace(origins, directions, times=0.0):
            tracer = Tracer(scene.calls if scene else NO_EMBREE, bvh)
            rays = origins - packed.origin, directions, np.broadcast_to(times, len(origins))
            found = backend.map(ask, packed.world.geometry, tracer, *rays, flags=flags)
            np.testing.assert_array_equal(found["is_occluded"], np.isfinite(found["distance"]))
            return found

        trace.origin = packed.origin
        return trace

    return load


def depth_in(points, balls):
    """How far points lie within all that the ball sweeps along a polyline."""

    def depth_at(shares):
        swept = balls[:-1] + shares[..., None] * (balls[1:] - balls[:-1])
        return swept[..., 3] - np.linalg.norm(points[:, None] - swept[..., :3], axis=2)

    shares = np.full((len(points), len(balls) - 1), 0.5)
    for step in 0.5 ** np.arange(2, 24):  # Along each segment, the depth is concave.
        shares += step * np.sign(depth_at(shares + 1e-8) - depth_at(shares - 1e-8))
    return depth_at(shares).max(axis=1)


def rays_toward(targets, distance, seed=0):
    directions = unit_or_zero(np.random.default_rng(seed).normal(size=targets.shape))
    return targets - distance * directions, directions


def upward(normals, seed=0):
    """Directions above the horizon of each normal, of which many graze it."""
    random = np.random.default_rng(seed)
    level = unit_or_zero(np.cross(normals, random.normal(size=normals.shape)))
    return unit_or_zero(level + normals * 10 ** random.uniform(-2, 0.5, (len(normals), 1)))


def leaving_points(trace, surface):
    return surface["position"] + surface["normal"] * surface["error"][:, None] + trace.origin


BENT = np.array([[-1, 0, 0, 0.3], [0, 0, 0, 0.2], [0.6, 0.7, 0, 0.25], [0.7, 1.3, 0.6, 0.0]])
SWALLOWED = np.array([[0, 0, 0, 0.2], [0.1, 0, 0, 0.6], [1.2, 0.3, 0, 0.1]])


@pytest.mark.parametrize("balls", [BENT, SWALLOWED], ids=["bent", "one ball in another"])
def test_a_strand_is_all_that_its_ball_sweeps(tracer_of, balls):
    trace = tracer_of(Curves(balls[:, :3], balls[:, 3]))
    random = np.random.default_rng(1)
    targets = balls[random.integers(len(balls), size=400), :3] + random.normal(0, 0.3, (400, 3))
    origins, directions = rays_toward(targets, 5)
    found = trace(origins, directions)
    is_hit = np.isfinite(found["distance"])
    assert 0.2 < is_hit.mean() < 0.95
    ends = origins + directions * np.minimum(found["distance"], 7)[:, None]
    np.testing.assert_allclose(depth_in(ends[is_hit], balls), 0, atol=3e-5)
    for share in np.linspace(0.5, 0.999, 12):  # Nothing was passed on the way.
        assert depth_in(origins + share * (ends - origins), balls).max() < 3e-5
    surface = found["surface"][is_hit]
    assert (surface["side"] == 1).all()
    raised = depth_in(ends[is_hit] + 1e-3 * surface["normal"], balls)
    assert np.mean(np.isclose(raised, -1e-3, rtol=0.03)) > 0.98  # But for those in a crease.


def test_a_ray_within_a_strand_meets_no_joint(tracer_of):
    trace = tracer_of(Curves(BENT[:, :3], BENT[:, 3]))
    origins = BENT[[1, 2] * 500, :3] + np.random.default_rng(2).uniform(-0.1, 0.1, (1000, 3))
    _, directions = rays_toward(origins, 0)
    found = trace(origins, directions)
    assert (found["surface"]["side"] == -1).all()
    ends = origins + directions * found["distance"][:, None]
    np.testing.assert_allclose(depth_in(ends, BENT), 0, atol=3e-5)


def test_samples_cover_a_strand_once():
    """Two cones in line, which make the hull of the balls at their far ends."""
    strand = Curves(np.outer([0, 1, 4], (0.6, 0, 0.8)), [1.3, 1, 0.1])
    packed = pack_scene(Scene(strand))
    geometry = packed.world.geometry
    u = np.random.default_rng(0).permuted(np.tile(np.arange(0.5, 4000) / 4000, (2, 1)), axis=1).T
    segments = np.repeat([0, 1], len(u))
    found = Native(4).map(sample_curve, geometry, segments, np.tile(u, (2, 1)))
    balls = np.column_stack([strand.points, strand.radius])
    kept = found["position"][found["area"] > 0] + packed.origin
    np.testing.assert_allclose(depth_in(kept[::9], balls), 0, atol=1e-5)
    area = np.pi * (2 * 1.3**2 * 1.3 + 1.4 * 4 * (1 - 0.3**2) + 2 * 0.1**2 * 0.7)
    assert found["area"].sum() / len(u) == pytest.approx(area, rel=2e-3)


@pytest.mark.parametrize("radius", [1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize("motion", [None, rotate((1, 1, 0), 100)], ids=["still", "turning"])
def test_rays_leave_a_fibre_on_either_side_without_meeting_it_again(tracer_of, radius, motion):
    ends = np.array([[0.1, 0.2, 0.3], [0.7, -0.4, 0.8]])
    fibre = Curves(ends, [radius, radius / 2], motion=motion)
    trace = tracer_of(fibre)
    random = np.random.default_rng(3)
    times = random.random(4000)
    turns = transforms_at(keys_of(fibre), times)[:, :3, :3]
    shares = random.uniform(0.1, 0.9, (4000, 1))
    targets = np.einsum("nij,nj->ni", turns, ends[0] + shares * (ends[1] - ends[0]))
    found = trace(*rays_toward(targets + random.normal(0, radius / 2, (4000, 3)), 2), times)
    is_hit = np.isfinite(found["distance"])
    assert is_hit.mean() > 0.5
    found, times, turns = found[is_hit], times[is_hit], turns[is_hit]
    surface = found["surface"]
    axes = turns @ unit_or_zero(ends[1:] - ends[:1])[0]
    assert np.mean(np.vecdot(found["tangent"], axes) > 0.999) > 0.995  # But for the caps.
    assert np.mean(surface["side"] == 1) > 0.995
    outside = surface["side"] == 1
    normals = surface["normal"]
    back = trace(leaving_points(trace, surface), upward(normals), times)
    assert np.isinf(back["distance"][outside]).all()
    if radius < 1e-2:  # Else its taper catches those that graze it.
        on = trace(found["far_side"] + trace.origin, upward(-normals), times)
        assert np.isinf(on["distance"][outside]).all()


SHEARED = translate((0.3, 0, 0)) @ rotate((0, 1, 1), 40) @ scale((1, -0.6, 0.8))
MOTIONS = {
    "shift": [translate((1, 0.5, 0))],
    "nudge": [rotate((1, 2, 3), 3)],
    "half a turn": [rotate((0, 0, 1), 180)],
    "spin": [translate((0.1 * i, 0, 0)) @ rotate((1, 2, 0), 150 * i) for i in range(1, 6)],
    "growth": [rotate((1, 0, 0), 70) @ scale(1.8)],
}
SHAPES_THAT_MOVE = {
    "mesh": replace(sphere(6), positions=sphere(6).positions + 0.5, to_world=SHEARED),
    "box": Box((0.5, 0, 0), (2, 0.01, 1)),
    "cloud": PointCloud([[1, 0, 0], [0, 1, 0.5]], 0.5),
    "curves": Curves(BENT[:, :3], BENT[:, 3], to_world=rotate((0, 1, 0), 30) @ scale((1, 1, -1))),
}  # fmt: skip


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("kind", SHAPES_THAT_MOVE)
def test_a_moving_thing_is_a_still_one_at_each_time(tracer_of, kind, motion):
    still = SHAPES_THAT_MOVE[kind]
    moving = replace(still, motion=np.array(MOTIONS[motion]) @ still.to_world)
    trace = tracer_of(moving)
    rays = rays_toward(np.random.default_rng(4).normal(0, 0.8, (1500, 3)), 6)
    for time in 0.37, 1.0:
        [to_world] = transforms_at(keys_of(moving), time)
        expected = tracer_of(replace(still, to_world=to_world))(*rays)
        found = trace(*rays, time)
        is_hit = np.isfinite(expected["distance"])
        assert is_hit.mean() > 0.05
        assert np.mean(~np.isclose(found["distance"], expected["distance"], atol=1e-4)) < 5e-3
        agreement = np.vecdot(found["surface"]["normal"], expected["surface"]["normal"])
        assert np.mean(agreement[is_hit] > 0.9999) > 0.98


@pytest.mark.parametrize("degrees", [0, 2, 3.7, 8, 60, 179])
@pytest.mark.parametrize("centre", [0, 30])
def test_rays_leave_a_moving_mesh_without_meeting_it_again(tracer_of, degrees, centre):
    ball = replace(sphere(6), positions=sphere(6).positions + centre)
    ball = replace(ball, motion=translate((3, 1, 0)) @ rotate((1, 2, -1), degrees))
    trace = tracer_of(ball)
    times = np.random.default_rng(5).random(5000)
    centres = (transforms_at(keys_of(ball), times) @ [centre, centre, centre, 1])[:, :3]
    surface = trace(*rays_toward(centres, 4), times)["surface"]
    assert (surface["side"] == 1).all()
    back = trace(leaving_points(trace, surface), upward(surface["normal"]), times)
    assert np.isinf(back["distance"]).all()


@pytest.mark.parametrize("still", [sphere(6), SHAPES_THAT_MOVE["curves"]], ids=["mesh", "curves"])
def test_instances_move_each_in_its_own_way(tracer_of, still, monkeypatch):
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    copies = [still.moved(translate((2 * i - 2, 0, 0)) @ scale(1 - 0.2 * i)) for i in range(3)]
    copies[0] = replace(copies[0], motion=translate((0, 2, 0)) @ copies[0].to_world)
    copies[2] = replace(copies[2], motion=copies[2].to_world @ rotate((0, 0, 1), 90))
    assert len(pack_scene(Scene(copies)).prototypes) == 1
    rays = rays_toward(np.random.default_rng(6).normal(0, 1.2, (2000, 3)), 8)
    found = tracer_of(*copies)(*rays, 0.5)
    monkeypatch.undo()
    frozen = [replace(c, to_world=transforms_at(keys_of(c), 0.5)[0], motion=None) for c in copies]
    expected = tracer_of(*frozen)(*rays)
    assert {*expected["surface"]["object"].tolist()} == {NONE, 0, 1, 2}
    assert np.mean(found["surface"]["object"] != expected["surface"]["object"]) < 2e-3
    assert np.mean(~np.isclose(found["distance"], expected["distance"], atol=1e-4)) < 5e-3
