"""Stages that change."""

import pickle

import numpy as np
import pytest
from models.looking import named, placed

import sunlit
from usd.stages import FLAT, SQUARE, UVS, animation, layer, prim, write

SLIDE = """double3 xformOp:translate.timeSamples = {10: (0, 0, 0), 34: (4, 0, 0)}
    uniform token[] xformOpOrder = ["xformOp:translate"]"""
STILL = prim("Mesh", "still", SQUARE, FLAT)
SLIDING = prim("Xform", "x", SLIDE, prim("Mesh", "m", SQUARE, FLAT))


def test_time_starts_at_the_start_time_code_and_only_what_changes_is_new():
    film = animation(STILL, SLIDING)
    assert (film.duration, film.fps) == (2, 24)
    first, second, third, fourth = map(film.at, (0, 0.5, 1.5, 2))
    assert [each.objects[1].to_world[0, 3] for each in (first, second, third)] == [0, 2, 4]
    assert second.objects[0] is first.objects[0]
    assert second.objects[1].positions is first.objects[1].positions
    assert second.objects[1].material is first.objects[1].material
    assert fourth.objects[1] is third.objects[1]
    assert sunlit.load("stage.usda", time=0.25).objects[1].to_world[0, 3] == 1


def test_a_stage_in_which_nothing_changes_is_still():
    assert animation(STILL).duration == 0
    assert animation(SLIDING, meta="timeCodesPerSecond = 17").duration == 2


@pytest.mark.parametrize("scheme", [FLAT, ""])
def test_a_mesh_that_bends_keeps_its_other_arrays(scheme):
    rise = "[(0,0,0), (1,0,0), (1,1,0), (0,1,0)], 58: [(0,0,2), (1,0,2), (1,1,2), (0,1,2)]"
    points = f"point3f[] points.timeSamples = {{10: {rise}}}"
    film = animation(prim("Mesh", "m", SQUARE, UVS, points, scheme))
    [first], [second] = film.at(0).objects, film.at(1).objects
    assert second.positions[:, 2] == pytest.approx(1)
    assert second.triangles is first.triangles
    assert second.uvs is first.uvs


def test_topology_may_change():
    film = animation(
        prim(
            "Mesh", "m", FLAT,
            "point3f[] points.timeSamples = {10: [], 20: [(0,0,0), (1,0,0), (1,1,0)], 34: [(0,0,0), (1,0,0), (1,1,0), (0,1,0)]}",  # noqa: E501
            "int[] faceVertexCounts.timeSamples = {10: [], 20: [3], 34: [4]}",
            "int[] faceVertexIndices.timeSamples = {10: [], 20: [0, 1, 2], 34: [0, 1, 2, 3]}",
        )
    )  # fmt: skip
    counts = [sum(len(m.triangles) for m in film.at(time).objects) for time in (1, 0, 0.5, 2)]
    assert counts == [2, 0, 1, 2]


def test_visibility_lights_and_cameras_change():
    blink = 'token visibility.timeSamples = {10: "inherited", 34: "invisible"}'
    fade = "float inputs:intensity.timeSamples = {10: 0, 34: 8}"
    lamp = prim("SphereLight", "lamp", fade, "bool inputs:normalize = 1")
    film = animation(prim("Xform", "x", blink, STILL, lamp), prim("Camera", "c", SLIDE))
    before, after = film.at(0.5), film.at(1)
    assert before.lights[0].intensity == pytest.approx((1, 1, 1))
    assert (before.camera.to_world[0, 3], after.camera.to_world[0, 3]) == (2, 4)
    assert (np.ptp(placed(before.objects[0])), np.ptp(placed(after.objects[0]))) == (1, 0)
    assert (after.lights, after.environment) == ((), None)


def test_the_instances_of_a_point_instancer_move():
    lines = "rel prototypes = </p/still>", "int[] protoIndices = [0]", STILL
    moving = "point3f[] positions.timeSamples = {10: [(0, 0, 0)], 34: [(0, 6, 0)]}"
    film = animation(prim("PointInstancer", "p", moving, *lines))
    assert film.at(0.5).objects[0].to_world[1, 3] == 3


def test_skins_and_blend_shapes():
    rest = "[((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))]"
    binds = 'prepend apiSchemas = ["SkelBindingAPI"]'
    joints = 'uniform token[] joints = ["j"]'
    motion = prim(
        "SkelAnimation", "a", joints, 'uniform token[] blendShapes = ["b"]',
        "float[] blendShapeWeights.timeSamples = {10: [0], 34: [1]}",
        "quatf[] rotations.timeSamples = {10: [(1, 0, 0, 0)], 34: [(0.7071068, 0.7071068, 0, 0)]}",
        "float3[] translations = [(0, 0, 0)]", "half3[] scales = [(1, 1, 1)]",
    )  # fmt: skip
    skeleton = prim(
        "Skeleton", "s", joints, f"uniform matrix4d[] bindTransforms = {rest}", SLIDE,
        f"uniform matrix4d[] restTransforms = {rest}", "rel skel:animationSource = </r/a>",
        meta=binds,
    )  # fmt: skip
    mesh = prim(
        "Mesh", "m", SQUARE, FLAT, f"normal3f[] normals = {[(0, 0, 1)] * 4}",
        'int[] primvars:skel:jointIndices = [0, 0, 0, 0] (interpolation = "vertex")',
        'float[] primvars:skel:jointWeights = [1, 1, 1, 1] (interpolation = "vertex")',
        'uniform token[] skel:blendShapes = ["b"]', "rel skel:blendShapeTargets = </r/m/b>",
        prim("BlendShape", "b", "vector3f[] offsets = [(0, 2, 0)]", "int[] pointIndices = [2]"),
        "rel skel:skeleton = </r/s>", meta=binds,
    )  # fmt: skip
    [posed] = animation(prim("SkelRoot", "r", motion, skeleton, mesh)).at(1).objects
    assert placed(posed)[2] == pytest.approx([5, 0, 3], abs=1e-5)
    assert posed.normals[2] == pytest.approx([0, -1, 0], abs=1e-5)


@pytest.mark.parametrize(
    "clips",
    [
        "asset[] assetPaths = [@c.10.usda@, @c.34.usda@]\ndouble2[] active = [(10, 0), (34, 1)]",
        'string templateAssetPath = "./c.##.usda"\ndouble templateStartTime = 10\n'
        "double templateEndTime = 34\ndouble templateStride = 24",
    ],
    ids=["listed", "template"],
)
def test_value_clips(clips):
    for time in 10, 34:
        write(
            f"c.{time}.usda",
            layer(prim("Cube", "c", f"double size.timeSamples = {{{time}: {time}}}")),
        )
    meta = f'clips = {{\ndictionary default = {{\n{clips}\nstring primPath = "/c"\n}}\n}}'
    film = animation(prim("Cube", "c", meta=meta))
    assert [np.ptp(placed(film.at(time).objects[0])) for time in (0, 1)] == [10, 34]


def test_an_animation_outlives_its_child_process_and_can_be_pickled():
    film = animation(STILL, SLIDING)
    film.at(0)
    copy = pickle.loads(pickle.dumps(film))
    film.pose.__self__._stage._child.stop()
    assert [named(each.at(0.5), "/x/m").to_world[0, 3] for each in (film, copy)] == [2, 2]


def test_particles_follow_their_velocities_between_samples():
    points = "point3f[] points.timeSamples = {10: [(0, 0, 0)], 34: [(2, 0, 0), (1, 1, 1)]}"
    speeds = "vector3f[] velocities.timeSamples = {10: [(2, 0, 0)], 34: [(0, 0, 0), (0, 0, 0)]}"
    spray = animation(prim("Points", "p", points, speeds))
    assert [spray.at(each).objects[0].positions[0, 0] for each in (0.25, 0.5, 1)] == [0.5, 1, 2]
