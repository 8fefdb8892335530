"""Which faces form a shell, and when it is only a backdrop."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import Diffuse, rotate, scale, translate
from sunlit.scene.enclosure import Obstacles, hides
from sunlit.scene.faces import MeshFacts, world_corners
from sunlit.scene.shells import find_shells
from sunlit.scene.survey import Survey
from support.scenes import FACE_DOWN, floor, joined, lamp
from support.staging import (
    DOME,
    ONE_SIDED,
    TURN,
    assert_staged_alike,
    ball_of_points,
    each_of,
    inward,
    placed,
    places,
    scattered,
)
from tools.shapes import backdrop, cube, quad, sphere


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


def shell_faces(objects, facts=None):
    shells = find_shells(Survey(objects, (), facts))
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


def test_shells_follow_what_moves_comes_and_goes():
    sides = walls()[:4]
    aside = ROOF.moved(translate((9, 0, 0)))
    fallen = sides[3].moved(translate((0, -5, 0)))
    steps = [
        ([*sides, ROOF], 8),
        ([*sides, aside], 0),
        ([*sides, aside, ROOF], 8),
        ([*sides, ROOF], 8),
        ([*sides], 0),
        ([*sides, ROOF], 8),
        ([*sides[:3], fallen, ROOF], 0),
        ([ROOF, *sides], 8),
    ]
    facts = MeshFacts()
    for objects, count in steps:
        facts = MeshFacts(facts)
        found = shell_faces(objects, facts)
        assert found.sum() == count
        assert np.array_equal(found, shell_faces(objects))


def test_a_move_that_opens_and_shuts_nothing_needs_no_search(monkeypatch):
    facts = MeshFacts()
    box = slab((0, -0.5, 0), 0.2)
    sides = walls()[:4]
    first = shell_faces([*sides, ROOF, box], facts)
    monkeypatch.setattr("sunlit.scene.shells._search", pytest.fail)
    moved = [each.moved(translate((0.1, 0, 0))) for each in (ROOF, box)]
    assert np.array_equal(shell_faces([*sides, *moved], MeshFacts(facts)), first)


def test_the_faces_around_a_probe_hide_what_all_faces_hide():
    random = np.random.default_rng(0)
    meshes = [
        sphere(40).moved(translate(random.normal(0, 2, 3)) @ TURN @ scale(random.normal(0, 1, 3)))
        for _ in range(12)
    ]
    corners = world_corners(meshes)
    obstacles = Obstacles(meshes, MeshFacts())
    for probe in random.normal(0, 2, (12, 3)):
        around = obstacles.around(probe)
        assert len(around) < len(corners) / 2
        assert np.array_equal(hides(around, probe), hides(corners, probe))
        assert np.array_equal(hides(around[:, ::-1], probe), hides(corners[:, ::-1], probe))


def test_what_stands_outside_a_room_is_no_part_of_it():
    assert not shell_faces([*walls(), *AROUND["a billboard"]])[12:].any()


def test_a_room_in_a_dome_is_framed_as_without_it():
    room = [*walls(), slab((0, -0.5, 0), 0.5)]
    assert_staged_alike([*room, DOME], room)


@pytest.mark.parametrize("offset", [(12, 0, 0), (0, 14, 0), (-30, -9, 25)])
def test_a_model_is_framed_anywhere_in_a_dome(offset):
    model = cube(to_world=translate(offset))
    assert_staged_alike([model, DOME], [model])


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
