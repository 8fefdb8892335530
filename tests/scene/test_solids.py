"""Which objects are solids, in which order, and what lies in them."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Glass, Kiss, Phong, PointCloud, Polyhedron, Principled, RoughGlass, Sphere
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import PANES, SOLIDS
from sunlit.pack import overlaps
from sunlit.pack.shapes import polyhedron_volume
from support.glassware import GLASS, block, flipped, pack, part
from support.scenes import joined
from tools.shapes import quad, sphere

LID = [0, 6]
WALLS = [face for face in range(12) if face not in LID]
AXES = np.concatenate([np.eye(3), -np.eye(3)])


def rows(packed):
    return packed.world.geometry.objects.array["solid"].tolist()


def reach(packed):
    return packed.world.geometry.objects.array["reach"]


def crate(size):
    return Polyhedron(np.column_stack([AXES, np.full(6, -size)]), GLASS)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        (Sphere(material=GLASS), "solid"),
        (Sphere(material=Principled(transmission=1)), "solid"),
        (Sphere(material=Phong(transmission=1)), "solid"),
        (Sphere(material=Principled(transmission=1, thin_walled=True)), None),
        (Sphere(material=Glass(sunlit.Checker())), None),
        (Sphere(material=RoughGlass(relative=True)), None),
        (Sphere(), None),
        (PointCloud(np.eye(3), 0.1, material=GLASS), "solid"),
        (Polyhedron([[0, 1, 0, 0]], GLASS), "solid"),
        (Polyhedron([[0, 1, 0, 1], [0, -1, 0, 1]], GLASS), None),
        (block(), "solid"),
        (block((1, 1e-4, 1)), "solid"),
        (block((-1, 1, 1)), "solid"),
        (joined(block()), "solid"),
        (sphere(8, material=GLASS), "solid"),
        (part(block(), WALLS), "solid"),
        (joined(block(), block(0.9, inward=True)), "solid"),
        (flipped(block(), [3]), "miswound"),
        (flipped(joined(block()), slice(6)), "miswound"),
        (flipped(block(), slice(11)), "miswound"),
        (joined(block(), block(at=(5, 0, 0), inward=True)), "miswound"),
        (block(inward=True), None),
        (joined(block(inward=True), block(0.9)), None),
        (quad(material=GLASS), None),
        (flipped(quad(material=GLASS), [0]), None),
        (joined(quad(material=GLASS), flipped(quad(), [0, 1])), None),
        (part(sphere(8, material=GLASS), slice(128)), None),
        (block(0), None),
    ],
)
def test_what_is_a_solid(shape, kind):
    packed = pack(shape)
    assert rows(packed) == [0 if kind else NONE]
    assert (SOLIDS in packed.flags) == bool(kind)
    assert packed.world.media.solids.array["is_miswound"].tolist() == [kind == "miswound"] * bool(
        kind
    )
    assert packed.nested == []


def test_a_row_holds_the_filling_and_a_box_around_it():
    wine = Principled(transmission=1, ior=1.25, attenuation_color=0.5, attenuation_distance=2)
    packed = pack(block((1, 2, 3), (100, 0, 0), wine))
    [row] = packed.world.media.solids.array
    assert row["index"] == 1.25
    assert row["absorption"] == pytest.approx([np.log(2) / 2] * 3)
    for corner, side in (row["box"]["lower"], -1), (row["box"]["upper"], 1):
        margin = side * (corner + packed.origin - (100, 0, 0)) - (1, 2, 3)
        assert ((margin > 0) & (margin < 1e-4)).all()


def test_priority_then_the_smaller_then_the_later_fills_an_overlap():
    jar = joined(block(), block(0.95, inward=True))
    assert rows(pack(jar, block(0.97))) == [1, 0]
    assert rows(pack(jar, block(0.97, priority=1))) == [0, 1]
    assert rows(pack(block(at=(0.1, 0, 0)), block(), block(at=(0.7, 0.3, 0)))) == [0, 1, 2]
    assert rows(pack(block(0.99), flipped(block(), slice(6)), block(1.01))) == [2, 1, 0]
    sea, deep = (Polyhedron([[0, 1, 0, depth]], GLASS) for depth in (0, 1))
    shapes = crate(0.8), Sphere(material=GLASS), crate(0.81), Sphere(radius=1e5, material=GLASS)
    assert rows(pack(*shapes, sea)) == [4, 3, 2, 1, 0]
    assert rows(pack(deep, sea)) == [1, 0]


def test_the_volume_of_a_polyhedron():
    signs = 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1
    octahedron = np.column_stack([signs, -np.ones(8)]) / np.sqrt(3)
    assert polyhedron_volume(octahedron, 2) == pytest.approx(4 / 3)


@pytest.mark.parametrize("shape", [Sphere(), block(), crate(1), PointCloud(np.eye(3), 1)])
def test_a_priority_is_a_whole_number(shape):
    assert replace(shape, priority=-3).priority == -3
    with pytest.raises(sunlit.SceneError, match="priority"):
        replace(shape, priority=0.5)


def test_parts_that_close_together_are_one_solid():
    walls = part(block(), WALLS)
    packed = pack(walls, Sphere((9, 0, 0)), part(block(), LID, material=RoughGlass(0.5, 1.5)))
    assert rows(packed) == [0, NONE, 0]
    assert (packed.nested, packed.leaky) == ([], [])
    assert not reach(packed).any()
    packed = pack(walls, part(block(), LID, material=Glass(1.3)))
    assert (rows(packed), packed.leaky) == ([0, NONE], [0])
    assert rows(pack(*(part(quad(material=GLASS), [face]) for face in (0, 1)))) == [NONE] * 2


def test_reach_spans_the_solids_around_an_object():
    packed = pack(block(2), Sphere(), block(0.5), Sphere((9, 0, 0)), block(at=(0, 9, 0)))
    assert reach(packed) == pytest.approx(np.sqrt(3) * np.array([1, 4, 4, 0, 0]), rel=1e-4)
    assert packed.nested == [0, 2]
    assert packed.solid_pieces.shape == (3, 2, 3)
    assert 1e9 < reach(pack(Polyhedron([[0, 1, 0, 0]], GLASS), Sphere()))[1] < np.inf


@pytest.mark.parametrize(
    ("other", "pieces", "has_reach", "is_nested"),
    [
        (block(at=(3, 0, 0)), 2, False, False),
        (block(at=(1, 0.5, 0)), 2, True, True),
        (block(at=(2, 0, 0)), 1, True, True),
        (block(0.5, inward=True), 1, True, False),
    ],
)
def test_pieces_of_one_mesh(other, pieces, has_reach, is_nested):
    packed = pack(joined(block(), other))
    assert len(packed.solid_pieces) == pieces
    assert (reach(packed)[0] > 0, packed.nested == [0]) == (has_reach, is_nested)


def test_spheres_are_nested_only_if_they_meet():
    assert pack(Sphere(material=GLASS), Sphere((1.5, 1.5, 0), 1, GLASS)).nested == []
    assert pack(Sphere(material=GLASS), Sphere((2, 0, 0), 1, GLASS)).nested == [0, 1]


def test_shadow_rays_may_cross_between_equal_indices():
    assert PANES in pack(block(), block(0.5)).flags
    assert PANES not in pack(block(), block(0.5, material=Glass(1.3))).flags
    assert PANES not in pack(block(), block(at=(5, 0, 0))).flags


def test_instances_are_solids_as_copies_are(monkeypatch):
    pair = joined(block(), block(at=(3, 0, 0)))
    moves = sunlit.scale(0.3), sunlit.scale(1), sunlit.translate((0, 9, 0)), sunlit.scale(0.5)
    objects = [replace(pair, material=sunlit.Diffuse()), *map(pair.moved, moves)]
    copied = pack(*objects)
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    instanced = pack(*objects)
    assert instanced.prototypes
    assert rows(instanced) == rows(copied) == [NONE, 3, 0, 1, 2]
    assert instanced.nested == copied.nested == [1, 2, 4]
    assert reach(instanced) == pytest.approx(reach(copied), rel=1e-3)


def test_a_vast_cloud_is_one_piece():
    points = np.random.default_rng(0).random((5000, 3))
    packed = pack(PointCloud(points, 1e-4, material=GLASS))
    assert len(packed.solid_pieces) == 1
    assert reach(packed)[0] > 1.7


@pytest.mark.parametrize("pairs", [1 << 22, 0])
def test_overlaps_are_exact_or_said_to_be_too_many(monkeypatch, pairs):
    monkeypatch.setattr(overlaps, "_PAIRS", pairs)
    random = np.random.default_rng(1)
    lower = random.random((700, 3))
    boxes = np.stack([lower, lower + 0.6 * random.random((700, 1)) ** 8], axis=1)
    truth = ((boxes[:, None, 0] <= boxes[:, 1]) & (boxes[:, None, 1] >= boxes[:, 0])).all(axis=2)
    found = overlaps.find_overlaps(boxes, boxes)
    listed = np.zeros_like(truth)
    listed[found.queries, found.boxes] = True
    assert np.array_equal(listed, truth & ~found.is_crowded[:, None])
    assert found.is_crowded.any() == (pairs == 0)


@pytest.mark.parametrize(
    ("material", "roughness", "is_sharp"),
    [
        (sunlit.Diffuse(), 1, False),
        (sunlit.Mirror(), 1, True),
        (sunlit.Mirror(0), 1, False),
        (sunlit.Mirror(camera_only=True), 1, False),
        (GLASS, 1, True),
        (RoughGlass(0.5), 0.5, False),
        (RoughGlass(0.5, 1), 0.5, True),
        (sunlit.RoughMetal(0.3), 0.3, True),
        (sunlit.RoughMetal(sunlit.Checker()), 0, True),
        (Principled(transmission=1), 0.5, False),
        (Principled(clearcoat=1, clearcoat_roughness=0.1), 0.1, True),
        (Principled(roughness=0, specular=0), 1, False),
        (Principled(roughness=0, specular=0, metallic=sunlit.Checker()), 0, True),
        (Kiss(), 0.5, False),
        (Kiss(clearcoat=1, clearcoat_roughness=1), 0.3, True),
        (Phong(), 1, False),
        (Phong(specular=1, exponent=30), 0.5, False),
        (Phong(mirror=1), 1, True),
    ],
)
def test_which_materials_are_sharp(material, roughness, is_sharp):
    assert material.least_roughness() == pytest.approx(roughness)
    shapes = quad(), Sphere(), crate(1)
    packed = pack(*(replace(each, material=material) for each in shapes))
    assert packed.world.materials.table.array["is_sharp"].tolist() == [is_sharp]
    assert packed.smooth == ({0: range(2), 1: range(2, 3), 2: range(3, 4)} if is_sharp else {})
