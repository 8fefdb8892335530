"""Automatic framing, light and ground go by what is seen."""

from dataclasses import replace

import numpy as np
import OpenImageIO
import pytest
from scipy.sparse.csgraph import connected_components

from sunlit import (
    AreaLight,
    Channel,
    Diffuse,
    ImageTexture,
    Mesh,
    Multiply,
    PointCloud,
    PointLight,
    Ramp,
    Scene,
    Sphere,
    SpotLight,
    SunLight,
    TextureBudget,
    VertexColor,
    rotate,
    scale,
    translate,
)
from sunlit.formats.models import model_scene
from sunlit.rendering import prepared
from sunlit.rendering.checkpoints.looks import changes_to
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene.framing import DEFAULT_CAMERA, Outline
from sunlit.scene.groups import connected
from sunlit.scene.shells import find_shells
from sunlit.scene.staging import stage, studio
from sunlit.scene.survey import Survey
from support.scenes import FACE_DOWN, floor, lamp
from tools.shapes import backdrop, cube, quad, sphere

FAR = translate((40, -25, 30))
TURN = rotate((1, 2, 3), 40)
PLACES = {
    "as made": np.eye(4),
    "tiny": scale(1e-4),
    "vast and far": translate((3e6, 0, -1e6)) @ rotate((0, 1, 0), 33) @ scale(1e3),
    "mirrored": scale((-1, 1, 1)),
}
places = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
ONE_SIDED = Diffuse(one_sided=True)


def each_of(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


def joined(*meshes, **fields):
    """One mesh with the faces of all, each with vertices of its own."""
    parts = [(m.positions @ m.to_world[:3, :3].T + m.to_world[:3, 3])[m.triangles] for m in meshes]
    positions = np.concatenate(parts).reshape(-1, 3)
    return Mesh(positions, np.arange(len(positions)).reshape(-1, 3), **fields)


def placed(objects, place):
    return [replace(each, to_world=place @ each.to_world) for each in objects]


def ground_level(objects):
    return -stage(Scene(objects, ground=True)).objects[-1].planes[0, 3]


def staging_of(objects):
    """The framing, an orbit and the ground's level."""
    outline = Outline(objects)
    cameras = outline.frame(DEFAULT_CAMERA), *outline.orbit(DEFAULT_CAMERA, 3)
    offsets = [each.to_world[:3, 3] - outline.centre for each in cameras]
    return np.append(offsets, ground_level(objects))


def assert_staged_alike(objects, others):
    expected = staging_of(others)
    np.testing.assert_allclose(staging_of(objects), expected, atol=1e-6 * np.abs(expected).max())


def assert_holds(objects, point):
    outline = Outline(objects)
    assert (outline.lower - 1e-6 <= point).all()
    assert (point <= outline.upper + 1e-6).all()


def ball_of_points(count=3000, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


LINE = np.outer([0, 0.3, 1], [0.1, 0.7, 0.3]).astype(np.float32)
HIDDEN = {
    "scaled to zero": cube(to_world=scale(0)),
    "scaled to a line": cube(to_world=TURN @ scale((3, 0, 0))),
    "flattened edge on": quad(to_world=TURN @ scale((1, 0, 1))),
    "lost in rounding": cube(
        inward=True, material=ONE_SIDED, to_world=translate((9, 9, 9)) @ scale(1e-30)
    ),
    "no area": Mesh(np.eye(3), [[0, 1, 1], [2, 2, 2]]),
    "in a line": Mesh(LINE, [[0, 1, 2]]),
    "no faces": Mesh(np.eye(3), np.zeros((0, 3), int)),
    "clear": cube(material=Diffuse(opacity=0)),
    "clear by a factor": cube(material=Diffuse(opacity=Multiply(0, ImageTexture(np.eye(2))))),
    "clear by its vertices": cube(
        material=Diffuse(opacity=Channel(VertexColor(), "a")),
        colors=np.tile((1.0, 1, 1, 0), (8, 1)),
    ),
    "cut off": cube(
        material=Diffuse(opacity=Ramp(Multiply(0.3, VertexColor()), stops=((0.5, 0), (0.5, 1))))
    ),
    "hidden lamp": lamp((0, 0, 0), visible=False),
    "dead lamp": lamp((0, 0, 0), 0),
    "cloud scaled to zero": PointCloud(np.eye(3), 1, to_world=scale(0)),
    "empty cloud": PointCloud(np.zeros((0, 3)), 1),
}


@places
@each_of("hidden", HIDDEN)
def test_hidden_things_change_nothing(hidden, place):
    model = placed([cube()], place)
    assert_staged_alike([*placed([hidden], place @ FAR), *model], model)


def test_vertices_of_no_real_face_change_nothing():
    model = sphere(8)
    count = len(model.positions)
    positions = [*model.positions, (30, -9, 0), (0, 50, 0), (0, 0, 9)]
    triangles = [*model.triangles, (0, count, count), (count + 1,) * 3]
    assert_staged_alike([Mesh(positions, triangles)], [model])


@places
@pytest.mark.parametrize(("count", "far"), [(1, 4), (1, 1e3), (5, 30), (60, 100), (20, 1e5)])
def test_stray_points_change_nothing(count, far, place):
    rng = np.random.default_rng(count)
    strays = ball_of_points(count, 1) * 4 * (far / 4) ** rng.random((count, 1))
    body = ball_of_points()
    clouds = [PointCloud(each, 0.04, to_world=place) for each in (body, [*body, *strays])]
    assert_staged_alike(clouds[1:], clouds[:1])


@places
@pytest.mark.parametrize("model", [cube(), sphere(40)], ids=["coarse", "fine"])
def test_a_stray_speck_changes_nothing(model, place):
    speck = sphere(3, to_world=FAR @ scale(0.02))
    scan = placed([joined(model, speck)], place)
    assert_staged_alike(scan, placed([joined(model)], place))
    dust = placed([model, speck.moved(scale(0.1)).moved(FAR)], place)
    assert_staged_alike(dust, dust[:1])


def scattered(count, width, centre=0):
    return np.random.default_rng(count).uniform(-width, width, (count, 3)) + centre


JUNK = {
    "nine together": (100_000, scattered(9, 0.5, (100, 3, 0))),
    "a floater": (100_000, scattered(20, 0.2, (30, 3, 0))),
    "a clump": (3000, scattered(12, 0.03, (30, 3, 0))),
    "invalid points": (100_000, np.full((1500, 3), 40)),
    "mostly invalid points": (3000, np.full((9000, 3), 40)),
    "a streak": (3000, np.outer(np.linspace(2, 25, 60), (1, 0, -0.2))),
    "a dense streak": (100_000, np.outer(np.linspace(2, 25, 2000), (1, 0, -0.2))),
    "all on one side": (3000, scattered(120, 400, 500)),
    "on all sides": (3000, scattered(400, 500)),
    "beside very few": (15, [(900, 0, 0)]),
}


@places
@pytest.mark.parametrize(("count", "junk"), JUNK.values(), ids=JUNK)
def test_the_junk_of_a_scan_changes_nothing(count, junk, place):
    body = ball_of_points(count)
    clouds = [PointCloud(each, 0.01, to_world=place) for each in (body, np.vstack([body, junk]))]
    assert_staged_alike(clouds[1:], clouds[:1])


@pytest.mark.parametrize("direction", ball_of_points(20))
def test_a_streak_is_left_out_whichever_way_it_runs(direction):
    streak = np.outer(np.linspace(1, 25, 60), direction)
    outline = Outline([PointCloud([*ball_of_points(), *streak], 0.01)])
    assert np.abs([outline.lower, outline.upper]).max() < 1.2  # The body's box, with its margin.


@pytest.mark.parametrize("count", [3000, 100_000])
def test_a_halo_is_cut_to_near_the_body(count):
    outline = Outline(
        [PointCloud(np.vstack([ball_of_points(count), scattered(count // 100, 5)]), 0.01)]
    )
    assert np.abs([outline.lower, outline.upper]).max() < 1.2


@places
@pytest.mark.parametrize("far", [20, 300, 1e5])
@pytest.mark.parametrize("rings", [6, 30])
def test_a_loose_face_or_a_spike_changes_nothing(rings, far, place):
    model = sphere(rings)
    face = Mesh(np.eye(3) / rings + (far, 0, 0), [[0, 1, 2]])
    assert_staged_alike(placed([joined(model, face)], place), placed([joined(model)], place))
    positions = model.positions.copy()
    positions[len(positions) // 2] = (0, 0, far)
    outline = Outline(placed([replace(model, positions=positions)], place))
    assert outline.radius == pytest.approx(Outline(placed([model], place)).radius, rel=0.1)


@pytest.mark.parametrize("far", [30, 1e4])
@pytest.mark.parametrize("is_soup", [False, True])
def test_several_wild_vertices_are_left_out(far, is_soup):
    model = sphere(30)
    positions = model.positions.copy()
    positions[[300, 700, 1100]] = far * ball_of_points(3)
    scan = replace(model, positions=positions)
    outline = Outline([joined(scan) if is_soup else scan])
    np.testing.assert_allclose([-outline.lower, outline.upper], 1, atol=0.02)


def cone(sections, radius, length):
    """With its tip downward, and closed by a fan."""
    turns = 2 * np.pi * np.arange(sections) / sections
    ring = radius * np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)])
    ends = sections, sections + 1
    faces = [(i, (i + 1) % sections, end) for end in ends for i in range(sections)]
    return Mesh([*ring, (0, -length, 0), (0, 0, 0)], faces)


def turned_pin():
    """One surface: a ball whose lowest pole is drawn out."""
    model = sphere(16)
    is_pole = model.positions[:, 1:2] < -0.9999
    return replace(model, positions=np.where(is_pole, (0, -40, 0), model.positions))


POINTED = {
    "pin": joined(sphere(), cone(16, 0.25, 40)),
    "fine pin": joined(sphere(), cone(128, 0.05, 40)),
    "spire": joined(sphere(), cone(4, 0.3, 40)),
    "turned pin": turned_pin(),
    "pennant": joined(sphere(), Mesh([(0, 0, 0), (5, 0, 0), (0, -40, 0)], [[0, 1, 2]])),
    "streamer": joined(sphere(), Mesh([(0, 0, 0), (0.3, 0, 0), (0, -40, 0)], [[0, 1, 2]])),
}


@places
@each_of("model", POINTED)
def test_a_long_point_on_a_fine_knob_stays_in_view_and_above_the_ground(model, place):
    objects = placed([model], place)
    outline = Outline(objects)
    size = np.linalg.norm(place[:3, 1])
    assert outline.upper[1] - outline.lower[1] == pytest.approx(41 * size, rel=1e-3)
    assert ground_level(objects) == pytest.approx(-40 * size, rel=1e-3)


PARTS = {
    "mast": cube(to_world=translate((0, 50, 0)) @ scale((0.02, 49, 0.02))),
    "spire": Mesh([*np.eye(3) / 9, (0, 9, 0)], [[0, 1, 3], [1, 2, 3], [2, 0, 3]]),
    "large floor": floor(size=500).moved(translate((0, -1, 0))),
    "antenna": cube(to_world=translate((0, 10, 0)) @ scale((1e-3, 9, 1e-3))),
    "wire apart": cube(to_world=translate((9, 0, 0)) @ scale((1e-3, 1, 1e-3))),
    "moon": sphere(4, to_world=translate((20, 0, 0)) @ scale(0.05)),
    "distant twin": sphere(4, to_world=translate((5e3, 0, 0))),
}


@each_of("part", PARTS)
def test_a_real_part_stays_in_view(part):
    tip = joined(part).positions.max(axis=0)
    speck = cube(to_world=translate((0, 0, -1e6)) @ scale(1e-3))
    assert_holds([sphere(), part], tip)
    assert_holds([joined(sphere(), part)], tip)
    assert_holds([joined(sphere(), part, speck)], tip)


@pytest.mark.parametrize(
    "part",
    [np.outer(np.linspace(1, 8, 30), (0, 1, 0)), 0.1 * ball_of_points(20) + (15, 0, 0)],
    ids=["antenna", "moon"],
)
def test_a_real_part_of_a_cloud_stays_in_view(part):
    assert_holds([PointCloud([*ball_of_points(), *part, (0, 0, 900)], 0.04)], part.max(axis=0))


def test_two_clouds_far_apart_stay_in_view():
    assert_holds([PointCloud([*ball_of_points(), *ball_of_points(150) / 4 + 900], 0.04)], 900)


@pytest.mark.parametrize("count", [1, 2, 10, 13, 50, 200, 5000])
def test_a_plot_of_scattered_points_is_shown_whole(count):
    points = np.random.default_rng(count).normal(size=(count, 3)) * (5, 1, 1)
    for corner in points.min(axis=0), points.max(axis=0):
        assert_holds([PointCloud(points, 0.01)], corner)


def test_a_small_sphere_of_its_own_stays_in_view():
    assert_holds([Sphere(), Sphere((60, 0, 0), 0.03)], (60, 0, 0))


def inward(mesh):
    normals = None if mesh.normals is None else -mesh.normals
    return replace(mesh, triangles=mesh.triangles[:, ::-1], normals=normals, material=ONE_SIDED)


def without(mesh, normal):
    """Less the faces whose middles lie well toward one side."""
    is_kept = mesh.positions[mesh.triangles].mean(axis=1) @ normal < 0.9
    return replace(mesh, triangles=mesh.triangles[is_kept])


def walls(gap=0.0):
    turns = *(rotate((0, 1, 0), 90 * i) for i in range(4)), FACE_DOWN, FACE_DOWN.T
    return [quad(material=ONE_SIDED, to_world=t @ translate((0, 0, -1 - gap))) for t in turns]


SHELLS = {
    "box": [inward(cube())],
    "tilted box": [inward(cube(to_world=TURN @ scale((1, 0.5, 2))))],
    "ball": [inward(sphere(12))],
    "ball turned by its normals": [replace(inward(sphere(12)), triangles=sphere(12).triangles)],
    "dome": [without(inward(sphere(12)), (0, -1e3, 0))],
    "box with no floor": [without(inward(cube()), (0, -1, 0)).moved(scale((1, 0.2, 1)))],
    "separate walls": walls(),
    "walls with gaps": walls(0.001),
    "walls that cross": walls(-0.1),
}
MODEL = [cube(material=ONE_SIDED, to_world=translate((0, 1, 0))), floor(ONE_SIDED, 2)]


def shell_faces(objects):
    shells = find_shells(Survey(objects))
    masks = [shells.get(i, np.zeros(len(m.triangles), bool)) for i, m in enumerate(objects)]
    return np.concatenate(masks)


@places
@each_of("shell", SHELLS)
@pytest.mark.parametrize("size", [12, 1000])
def test_a_backdrop_is_found_and_the_model_in_it_is_framed(shell, size, place):
    objects = [*MODEL, *placed(shell, scale(size))]
    variants = [objects]
    if len(shell) > 1 or not np.array_equal(shell[0].triangles, sphere(12).triangles):
        variants.append([joined(*objects, material=ONE_SIDED)])
    for each in variants:
        found = shell_faces(placed(each, place))
        assert not found[:14].any()
        assert found[14:].mean() > 0.9  # Not the faces of no area at a ball's poles.
        assert_staged_alike(placed(each, place), placed(MODEL, place))


def slab(centre, half, material=Diffuse()):
    return cube(material=material, to_world=translate(centre) @ scale(half))


LAWN = floor(ONE_SIDED, 30).moved(translate((0, -1.1, 0)))
DOME = inward(sphere(8, to_world=scale(50)))
ROOF = slab((0, 1.2, 0), (1.5, 0.2, 1.5))
AROUND = {
    "a dome": [DOME],
    "a dome and its floor": [
        without(DOME, (0, -1e3, 0)),
        floor(ONE_SIDED, 50).moved(translate((0, -1.1, 0))),
    ],
    "a roof": [ROOF],
    "a lawn and a tower": [LAWN, slab((4, 4, 0), (1, 5, 1), ONE_SIDED)],
    "a billboard": [LAWN, quad(material=ONE_SIDED, to_world=translate((0, 4, -9)) @ scale(5))],
    "a model that fills it": [slab((0, 0, 0), 0.9)],
    "a storey below": placed(walls(), translate((0, -9, 0))),
    "many more rooms": [w.moved(translate((3 * i, 0, 0))) for i in range(1, 40) for w in walls()],
}


@places
@each_of("others", AROUND)
def test_a_room_of_separate_walls_is_found_wherever_it_stands(others, place):
    found = shell_faces(placed([*walls(), *others], place))
    assert found[:10].all()  # A floor keeps out no light.


def test_walls_that_a_roof_closes_are_a_shell():
    assert shell_faces([*walls()[:4], ROOF, LAWN]).tolist() == [True] * 8 + [False] * 14


def test_what_stands_outside_a_room_is_no_part_of_it():
    assert not shell_faces([*walls(), *AROUND["a billboard"]])[12:].any()


def test_a_room_in_a_dome_is_framed_as_without_it():
    room = [*walls(), slab((0, -0.5, 0), 0.5)]
    assert_staged_alike([*room, DOME], room)


@pytest.mark.parametrize("offset", [(12, 0, 0), (0, 14, 0), (-30, -9, 25)])
def test_a_model_is_framed_anywhere_in_a_dome(offset):
    model = cube(to_world=translate(offset))
    assert_staged_alike([model, DOME], [model])


@pytest.mark.parametrize("turn", [FACE_DOWN, rotate((0, 1, 0), 180), rotate((0, 1, 0), -90)])
def test_a_sheet_that_is_turned_away_is_left_out_or_seen_from_its_front(turn):
    sheet = quad(material=ONE_SIDED, to_world=turn @ translate((0, 0, -3)) @ scale(30))
    framed = Outline([cube(), sheet]).frame(DEFAULT_CAMERA)
    np.testing.assert_array_equal(framed.to_world, Outline([cube()]).frame(DEFAULT_CAMERA).to_world)
    outline = Outline([sheet])
    toward = outline.frame(DEFAULT_CAMERA).to_world[:3, 3] - outline.centre
    assert toward @ turn[:3, 2] > 0.3 * np.linalg.norm(toward)


def orbit_of(objects, count, elevation=18):
    return [each.to_world for each in Outline(objects).orbit(DEFAULT_CAMERA, count, elevation)]


SHEETS = {
    "from behind": quad(material=ONE_SIDED, to_world=rotate((0, 1, 0), 180) @ scale(9)),
    "from the left": quad(material=ONE_SIDED, to_world=rotate((0, 1, 0), -90) @ scale(9)),
    "edge on": quad(to_world=rotate((0, 1, 0), 115) @ scale(9)),
}


@each_of("sheet", SHEETS)
@pytest.mark.parametrize("others", [[], [DOME]], ids=["alone", "in a dome"])
def test_an_orbit_shows_all_of_a_sheet_that_it_sees_above_the_ground(sheet, others):
    objects = [cube(), sheet, *others]
    assert Outline(objects).radius == pytest.approx(3**0.5)
    assert ground_level(objects) == pytest.approx(-9, abs=1e-3)
    corners = joined(sheet).positions
    seen = np.array([(corners - each[:3, 3]) @ each[:3, :3] for each in orbit_of(objects, 4)])
    filled = np.abs(seen[..., :2] / seen[..., 2:]) / DEFAULT_CAMERA.half_size()
    assert filled.max() == pytest.approx(1 / 1.12)  # The margin.


def test_an_orbit_leaves_out_a_sheet_that_it_never_sees():
    ceiling = quad(material=ONE_SIDED, to_world=translate((0, 3, 0)) @ FACE_DOWN @ scale(30))
    assert_staged_alike([cube(), ceiling], [cube()])
    from_below = orbit_of([joined(cube(), ceiling)], 3, -20)
    np.testing.assert_allclose(orbit_of([cube(), ceiling], 3, -20), from_below, atol=1e-4)
    np.testing.assert_allclose(orbit_of([cube(), SHEETS["from behind"]], 1), orbit_of([cube()], 1))


def test_the_inverted_hulls_of_cartoons_are_shells():
    figures = [sphere(8, material=ONE_SIDED, to_world=translate((3 * i, 0, 0))) for i in range(3)]
    hulls = [inward(replace(each, to_world=each.to_world @ scale(1.02))) for each in figures]
    found = shell_faces([joined(*figures, *hulls, material=ONE_SIDED)]).reshape(2, -1)
    assert not found[0].any()
    assert found[1].mean() > 0.8


NO_SHELLS = {
    "a solid": [sphere(8, material=ONE_SIDED)],
    "a model on a floor": MODEL,
    "a tilted sheet": [quad(material=ONE_SIDED, to_world=rotate((1, 0, 0), 88))],
    "a sweep": [*MODEL, backdrop(material=ONE_SIDED)],
    "a two-sided room": [replace(inward(cube()), material=Diffuse())],
    "a room with no roof": [without(inward(cube()), (0, 1, 0))],
    "a stage": [without(inward(cube()), (0, 0, 1))],
    "a bowl": [without(inward(sphere(12)), (0, 1e3, 0))],
    "an awning": [*MODEL, quad(material=ONE_SIDED, to_world=translate((0, 3, 0)) @ FACE_DOWN)],
    "a pen round a tall model": [*walls()[:4], sphere(8, to_world=scale((0.5, 3, 0.5)))],
    "a wide carport": [LAWN, LAWN.moved(scale((1, -1, 1)))],
    "the lining of a thick wall": [*walls(), slab((0, 0, 0), 1.1, ONE_SIDED)],
    "leaves": [
        quad(material=ONE_SIDED, to_world=translate(centre) @ rotate(axis, 200 * axis[0]))
        for centre, axis in zip(scattered(3000, 9), ball_of_points(), strict=True)
    ],
    "both sides": [joined(cube(), inward(cube()), material=ONE_SIDED), floor(ONE_SIDED).moved(
        translate((0, -1, 0))
    )],
}  # fmt: skip


@each_of("objects", NO_SHELLS)
def test_ordinary_models_have_no_shell(objects):
    assert not shell_faces(objects).any()


ROOM = inward(cube(to_world=translate((0, 1.5, 0)) @ scale((3, 1.5, 3))))
FURNITURE = {
    "none": [],
    "a table": [cube(to_world=translate((0, 0.4, 0)) @ scale((1, 0.4, 0.5)))],
    "a lamp": [lamp((0, 1.5, 0), size=0.1)],
    "a switch": [cube(to_world=translate((2.9, 1, 0)) @ scale(0.05))],
}


@each_of("furniture", FURNITURE)
def test_a_room_is_shown_whole(furniture):
    assert_staged_alike([ROOM, *furniture], [replace(ROOM, material=Diffuse())])


BRIGHT = AreaLight(5)
NO_LIGHTS = {
    "no intensity": ([], [PointLight((0, 3, 0), 0), SunLight((0, -1, 0), 0)]),
    "a shut spot": ([], [SpotLight((0, 3, 0), (0, -1, 0), outer_angle=0)]),
    "no radiance": ([quad(light=AreaLight(0))], []),
    "a black image": ([quad(light=AreaLight(Multiply(9, ImageTexture(np.zeros((2, 2))))))], []),
    **{
        name: ([replace(each, light=BRIGHT)], [])
        for name, each in HIDDEN.items()
        if isinstance(each, Mesh) and "lamp" not in name
    },
}


@pytest.mark.parametrize(("lamps", "lights"), NO_LIGHTS.values(), ids=NO_LIGHTS)
def test_lights_that_give_nothing_leave_the_studio_on(lamps, lights):
    assert stage(Scene([cube(), *lamps], lights=lights)).environment is studio()
    dial = quad(light=AreaLight(0.5))
    assert stage(model_scene([dial, *lamps], lights=lights)).environment is studio()
    for real in lamp((0, 3, 0)), lamp((0, 3, 0), visible=False):
        assert stage(model_scene([dial, *lamps, real], lights=lights)).environment is None


def image_file(name, *channels):
    OpenImageIO.ImageBuf(np.full((2, 2, len(channels)), channels, np.uint8)).write(name)
    return ImageTexture(name)


def prepare(*objects):
    return PreparedScene(Scene(objects), TextureBudget())


@pytest.mark.parametrize(("alpha", "right"), [(0, 1), (100, 1), (200, 41)])
def test_an_image_file_can_hide_an_object(alpha, right):
    mask = Ramp(Channel(image_file("a.png", 0, 0, 0, alpha), "a"), stops=((0.5, 0), (0.5, 1)))
    assert (
        prepare(cube(), quad(material=Diffuse(opacity=mask), to_world=FAR)).outline.upper[0]
        == right
    )


@pytest.mark.parametrize(("red", "environment"), [(0, studio()), (1, None)], ids=["black", "dim"])
def test_a_lamp_with_a_black_image_file_leaves_the_studio_on(red, environment):
    screen = quad(light=AreaLight(image_file("a.png", red, 0, 0)))
    assert prepare(cube(), screen).staged.environment is environment


def test_images_that_cannot_change_the_staging_are_read_only_to_be_packed(monkeypatch):
    monkeypatch.setattr(prepared, "read_pixels", pytest.fail)
    image = image_file("a.png", 9, 9, 9, 255)
    screen = quad(material=Diffuse(image, opacity=Channel(image, "a")), light=AreaLight(image))
    assert prepare(screen, cube(to_world=scale(3)), lamp((0, 2, 0))).outline.upper[0] == 3


@pytest.mark.parametrize("seed", range(5))
def test_linked_nodes_share_their_least_as_a_root(seed):

    first, second = np.random.default_rng(seed).integers(0, 300, (2, 60 * seed))
    links = np.zeros((300, 300))
    links[first, second] = 1
    labels = connected_components(links, directed=False)[1]
    least = np.unique(labels, return_index=True)[1]
    np.testing.assert_array_equal(connected(300, first, second), least[labels])


def test_checkpoints_of_the_first_look_are_refused_only_where_staging_changed():
    def changes(*objects, **fields):
        scene = Scene([cube(), *objects], **fields)
        return [each.what for each in changes_to(PreparedScene(scene, TextureBudget()))]

    assert changes(ground=True) == changes(HIDDEN["hidden lamp"].moved(FAR), ground=True) == []
    assert "ground" in changes(HIDDEN["clear"].moved(FAR), ground=True)[0]
    assert "ground" in changes(cube(to_world=FAR @ scale(1e-4)), ground=True)[0]
    assert "no light" in changes(lights=[PointLight((0, 3, 0), 0)])[0]
