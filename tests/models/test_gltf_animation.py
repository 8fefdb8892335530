"""The expected values are worked out from the glTF specification and its Appendix C."""

import logging
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from models.gltf_files import SQUARE
from sunlit import SceneError, SceneWarning, rotate, translate

Z = 0, 0, 1


def about_z(degrees):
    return [0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)]


def place(gltf, time, **options):
    return gltf.load(time=time, **options).objects[0].to_world


def skin(gltf, weights):
    """The square, between a joint at the origin and its child at x = 1."""
    tip = gltf.add("nodes", {"translation": [1, 0, 0]})
    root = gltf.add_root(children=[tip])
    unbind = np.float32([np.eye(4).ravel(), translate((-1, 0, 0)).T.ravel()])
    joints = {"joints": [root, tip], "inverseBindMatrices": gltf.accessor(unbind)}
    gltf.node["skin"] = gltf.add("skins", joints)
    gltf.attributes["JOINTS_0"] = gltf.accessor(np.uint8([[0, 1, 0, 0]] * 4))
    gltf.attributes["WEIGHTS_0"] = gltf.accessor(np.float32([[1 - w, w, 0, 0] for w in weights]))
    return root, tip


def targets(gltf, *offsets):
    rows = [np.float32([each] * 4) for each in offsets]
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(each)} for each in rows]


@pytest.mark.parametrize(
    ("interpolation", "expected"),
    [("LINEAR", [2, 2, 2, 3.5, 8, 7, 4, 4]), ("STEP", [2, 2, 2, 2, 8, 8, 4, 4])],
)
def test_values_between_keys_and_beyond_them(gltf, interpolation, expected):
    gltf.channel("translation", [1, 3, 4], [[2, 0, 0], [8, 0, 0], [4, 0, 0]], interpolation)
    animation = gltf.animation()
    assert animation.duration == 4
    times = -1, 0.5, 1, 1.5, 3, 3.25, 4, 9
    assert_allclose([animation.at(t).objects[0].to_world[0, 3] for t in times], expected)


def test_a_step_on_a_frame_shows_in_that_frame(gltf):
    frames = np.arange(100)
    gltf.channel("translation", frames / 30, [[each, 0, 0] for each in frames], "STEP")
    animation = gltf.animation()
    assert animation.fps == 30
    assert [animation.at(n / 30).objects[0].to_world[0, 3] for n in frames] == [*frames]


def test_a_spline_scales_its_tangents_by_the_time_between_keys(gltf):
    x = [99, 1, 3, -2, 5, 99]  # The first in-tangent and the last out-tangent are unused.
    gltf.channel("translation", [1, 3], [[each, 0, 0] for each in x], "CUBICSPLINE")
    # At t = 1/4, the four basis functions are 27/32, 9/64, 5/32 and -3/64.
    expected = 27 / 32 * 1 + 9 / 64 * 2 * 3 + 5 / 32 * 5 - 3 / 64 * 2 * -2
    assert_allclose([place(gltf, t)[0, 3] for t in (0, 1.5, 3)], [1, expected, 5])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("end", "at_a_quarter"), [(160, 40), (200, -40), (1e-7, 0)])
def test_a_rotation_turns_steadily_the_short_way(gltf, sign, end, at_a_quarter):
    gltf.channel("rotation", [0, 1], [about_z(0), np.multiply(sign, about_z(end))])
    assert_allclose(place(gltf, 0.25), rotate(Z, at_a_quarter), atol=1e-6)


def test_a_spline_of_rotations_is_normalised(gltf):
    still = [0, 0, 0, 0]
    keys = [still, about_z(0), still, still, about_z(180), still]
    gltf.channel("rotation", [0, 1], keys, "CUBICSPLINE")
    assert_allclose(place(gltf, 0.25), rotate(Z, 2 * math.degrees(math.atan(5 / 27))), atol=1e-6)


@pytest.mark.parametrize("kind", [np.int8, np.int16])
def test_quantised_rotations(gltf, kind):
    most = np.iinfo(kind).max
    gltf.channel("rotation", [0, 1], kind([[0, 0, 0, most], [0, 0, -90, 90]]), normalized=True)
    assert_allclose(place(gltf, 0.5), rotate(Z, -45), atol=1e-6)


def test_children_follow_and_what_rests_is_the_same_object(gltf):
    gltf.node["translation"] = [1, 0, 0]
    arm = gltf.add("nodes", {"children": [0], "translation": [0, 2, 0]})
    gltf.json["scenes"][0]["nodes"] = []
    hub = gltf.add_root(children=[arm], matrix=translate((0, 0, 5)).T.ravel().tolist())
    gltf.add_root(mesh=0)
    gltf.channel("rotation", [0, 1], [about_z(0), about_z(90)], node=hub)
    gltf.channel("scale", [0, 1], [[1, 1, 1], [3, 3, 3]], node=arm)
    first, last = map(gltf.animation().at, (0, 1))
    assert_allclose(last.objects[0].to_world[:3, 3], [-2, 3, 5], atol=1e-6)
    assert last.objects[0].positions is first.objects[0].positions
    assert last.objects[1] is first.objects[1]


def test_morph_weights_of_each_interpolation(gltf):
    targets(gltf, (1, 0, 0), (0, 0, 2))
    # A spline's keys hold all in-tangents, then all values, then all out-tangents.
    gltf.channel("weights", [0, 2], [0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0], "CUBICSPLINE")
    gltf.channel("weights", [0, 2], np.uint8([0, 255, 255, 51]), clip=1, normalized=True)
    for clip, offset in (0, (0.75, 0, 1)), (1, (0.5, 0, 1.2)):
        [mesh] = gltf.load(time=1, clip=clip).objects
        assert_allclose(mesh.positions, SQUARE + offset, atol=1e-6)


def test_nodes_morph_one_mesh_each_in_their_own_way(gltf):
    targets(gltf, (0, 0, 1))
    other = gltf.add_root(mesh=0)
    gltf.add_root(mesh=0)
    gltf.channel("weights", [0, 1], [0, 1])
    gltf.channel("weights", [0, 1], [0, -2], node=other)
    assert [each.positions[0, 2] for each in gltf.load(time=0.5).objects] == [0.5, -1, 0]


def test_a_skin_bends_the_morphed_vertices_and_their_normals(gltf):
    gltf.attributes["NORMAL"] = gltf.accessor(np.float32([Z] * 4))
    gltf.node["translation"] = [7, 7, 7]  # Joints alone place a skinned mesh.
    root, tip = skin(gltf, [0, 1, 0.5, 0])
    targets(gltf, (0, 0, 1))
    gltf.channel("weights", [0, 1], [0, 1])
    gltf.channel("rotation", [0, 1], [[0, 0, 0, 1], [0, 0.5**0.5, 0, 0.5**0.5]], node=tip)
    gltf.channel("translation", [0, 1], [[0, 0, 0], [0, 10, 0]], node=root)
    [mesh] = gltf.load(time=1).objects
    assert_allclose(mesh.to_world, np.eye(4))
    assert_allclose(mesh.positions, [[-1, 9, 1], [2, 9, 0], [1.5, 11, 0.5], [-1, 11, 1]], atol=1e-6)
    assert_allclose(mesh.normals[:2], [Z, (1, 0, 0)], atol=1e-6)


def test_normals_that_were_reversed_stay_so(gltf):
    gltf.attributes["NORMAL"] = gltf.accessor(np.float32([(0, 0, -1)] * 4))
    root, _ = skin(gltf, [0] * 4)
    gltf.channel("translation", [0, 1], [[0, 0, 0], [1, 0, 0]], node=root)
    assert_allclose(gltf.load(time=0.5).objects[0].normals, [Z] * 4)


@pytest.mark.parametrize(("mode", "field"), [(0, "positions"), (1, "points")])
def test_points_and_lines_morph(gltf, mode, field):
    gltf.primitive["mode"] = mode
    targets(gltf, (0, 0, 4))
    gltf.channel("weights", [0, 1], [0, 1])
    assert_allclose(getattr(gltf.load(time=0.25).objects[0], field)[:, 2], 1)


@pytest.mark.parametrize("mode", [0, 1, 4])
@pytest.mark.parametrize("by_scale", [True, False])
def test_things_hide_and_keep_their_place_in_the_list(gltf, by_scale, mode):
    gltf.primitive["mode"] = mode
    if by_scale:
        gltf.channel("scale", [0, 1], [[0, 0, 0], [1, 1, 1]], "STEP")
    else:
        gltf.node["extensions"] = {"KHR_node_visibility": {"visible": False}}
        pointer = "/nodes/0/extensions/KHR_node_visibility/visible"
        gltf.channel(pointer, [0, 1], np.uint8([0, 1]), "STEP")
    hidden, shown = (gltf.load(time=time).objects[0].to_world[:3, :3] for time in (0.5, 1))
    assert not hidden.any()
    assert_allclose(shown, np.eye(3))


def test_pointers_drive_nodes_cameras_lights_and_materials(gltf):
    gltf.material()
    targets(gltf, (1, 0, 0), (0, 1, 0))
    lens = {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    lamp = {"KHR_lights_punctual": {"light": 0}}
    rig = gltf.add_root(camera=gltf.add("cameras", lens), extensions=lamp)
    gltf.channel(f"/nodes/{rig}/translation", [0, 1], [[0, 0, 2], [0, 0, 4]])
    gltf.channel("/nodes/0/weights/1", [0, 1], [0, 1])
    gltf.channel("/cameras/0/perspective/yfov", [0, 1], [0.5, 1.5])
    gltf.channel("/extensions/KHR_lights_punctual/lights/0/intensity", [0, 1], [0, 8])
    colors = [[1, 0, 0, 1], [0, 0, 1, 1]]
    gltf.channel("/materials/0/pbrMetallicRoughness/baseColorFactor", [0, 1], colors)
    scene = gltf.load(time=0.25)
    assert_allclose(scene.camera.to_world[:3, 3], [0, 0, 2.5])
    assert_allclose(scene.camera.fov, math.degrees(0.75))
    assert_allclose(scene.lights[0].position, [0, 0, 2.5])
    assert_allclose(scene.lights[0].intensity, [2, 2, 2])
    assert_allclose(scene.objects[0].material.base_color, [0.75, 0, 0.25])
    assert_allclose(scene.objects[0].positions, SQUARE + np.array([0, 0.25, 0]))


def test_clips_of_different_objects_play_together_and_alternatives_do_not(gltf, caplog):
    other = gltf.add_root(mesh=0)
    for clip, (node, x) in enumerate([(0, 1), (other, 2), (0, 3)]):
        gltf.channel("translation", [0, x], [[0, 0, 0], [x, 0, 0]], node=node, clip=clip)
    gltf.json["animations"][2]["name"] = "Run"

    def ends(**options):
        animation = gltf.animation(**options)
        return [animation.duration, *(each.to_world[0, 3] for each in animation.at(9).objects)]

    with caplog.at_level(logging.INFO, "sunlit"):
        assert ends() == [2, 1, 2]
    assert 'plays 0, 1; --clip chooses among 0, 1, 2 "Run"' in caplog.text
    assert ends(clip="Run") == ends(clip=2) == ends(clip="2") == [3, 3, 0]
    assert ends(clip=[1, "Run"]) == ends(clip="all") == [3, 3, 2]
    assert ends(clip="none") == [0, 0, 0]
    with pytest.raises(SceneError, match='no clip "Walk"; its clips are 0, 1, 2 "Run"'):
        ends(clip="Walk")


def test_a_cycle_is_known_to_loop(gltf):
    gltf.channel("rotation", [0, 1, 2, 3], [*map(about_z, (0, 120, 240, 360))])
    assert gltf.animation().loops
    gltf.channel("scale", [0, 1], [[1, 1, 1], [2, 2, 2]])
    assert not gltf.animation().loops


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("translation", [1, 0], [Z, Z]), r"samplers\[0\]: .* must not run backward"),
        (("translation", [0, math.nan], [Z, Z]), "times of its input must be finite"),
        (("translation", [0, 1], [Z]), "need 2 values of 3 numbers, but its output has 1"),
        (("translation", [0, 1], [Z, Z], "CUBICSPLINE"), "need 6 values"),
        (("translation", [0, 1], [Z, (math.inf, 0, 0)]), "output must be finite"),
        (("translation", [0, 1], [(1e30, 0, 0), Z]), "at 0 s: the transform of 'nodes"),
        (("translation", [0, 1], [Z, Z], "BEZIER"), "interpolation must be one of STEP"),
        (("translation", [0, 1], [Z, Z], "STEP", 5), "node 5 is out of range"),
        (("rotation", [0, 1], [Z, Z]), "values of 4 numbers"),
        (("rotation", [0], [[0, 0, 0, 0]]), "a rotation in its output is 0 0 0 0"),
        (("colour", [0], [Z]), "path must be one of translation"),
        (("/nodes/3/scale", [0], [Z]), "out of range: there are 1 nodes"),
    ],
)
def test_damaged_data_gets_a_clear_error_and_can_be_left_out(gltf, arguments, message):
    gltf.channel(*arguments)
    with pytest.raises(SceneError, match=message):
        gltf.animation()
    assert len(gltf.load(clip="none").objects) == 1


@pytest.mark.parametrize(
    ("path", "message"), [("weights", "no morph targets"), ("/scenes/0/name", "cannot be animated")]
)
def test_channels_that_drive_nothing_are_told_of(gltf, path, message):
    gltf.channel(path, [0, 1], [0, 1])
    with pytest.warns(SceneWarning, match=message):
        assert gltf.animation().duration == 0


def test_the_time_is_checked(gltf):
    with pytest.raises(SceneError, match="time must be a number"):
        gltf.load(time=math.nan)
    assert isinstance(gltf.load(time=5), sunlit.Scene)
