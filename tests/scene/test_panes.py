"""Which faces are those of flat panes, and how rough ones form sheets."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Glass, Phong, Principled, RoughGlass
from sunlit.kernels.media.records import BENDS, PANES, SHEETS, SMOOTH
from sunlit.pack.faces import corners_of
from sunlit.pack.sheets import MAX_SHEETS
from support.glassware import GLASS, block, flipped, pack
from support.scenes import joined
from tools.shapes import quad, sphere

SLAB = 1, 1, 0.01
FROSTED = RoughGlass(0.2, 1.5)
THIN = Principled(transmission=1, roughness=0.2, thin_walled=True)
TURN = sunlit.rotate((1, 2, 3), 37)


def marks(packed):
    return packed.world.media.panes.array


def sheets(packed):
    return packed.world.media.sheets.array


def exported(mesh):
    """Turned, and rounded as in a text file."""
    placed = joined(mesh.moved(TURN))
    return replace(placed, positions=placed.positions.round(5))


@pytest.mark.parametrize(
    ("mesh", "count"),
    [
        (block(SLAB), 4),
        (block((4, 1, 4)), 4),
        (exported(block((2, 1, 2))), 4),
        (exported(block(SLAB)), 4),
        (block(SLAB, material=Glass(relative=True)), 4),
        (block(SLAB, material=Phong(transmission=1)), 4),
        (block(SLAB, material=Principled(transmission=1, roughness=0.03)), 4),
        (joined(block(SLAB), block(at=(5, 0, 0)), block((0.01, 1, 1), (9, 0, 0))), 8),
        (
            joined(
                quad(material=GLASS, to_world=sunlit.translate((0, 0, 0.1))),
                flipped(quad(), [0, 1]),
            ),
            4,
        ),
        (block(), 0),
        (quad(material=GLASS), 0),
        (sphere(8, material=GLASS), 0),
        (replace(block(SLAB), normals=block().positions * (1, 1, 0.01)), 0),
        (block(SLAB, material=Glass(normal_map=sunlit.Checker())), 0),
        (block(SLAB, material=RoughGlass(0.5)), 0),
        (block(SLAB, material=RoughGlass(sunlit.Checker())), 0),
        (block(SLAB, material=sunlit.Mirror()), 0),
    ],
)
def test_the_sides_of_smooth_panes_are_marked(mesh, count):
    packed = pack(mesh)
    assert (marks(packed) == SMOOTH).sum() == count
    assert len(marks(packed)) == (len(mesh.triangles) if count else 0)
    assert (PANES in packed.flags, SHEETS in packed.flags) == (count > 0, False)


@pytest.mark.parametrize("material", [replace(THIN, roughness=0), Glass(1), RoughGlass(0.2, 1)])
def test_what_bends_no_light_needs_no_mark(material):
    packed = pack(quad(material=material))
    assert PANES in packed.flags
    assert len(marks(packed)) == 0


def test_a_rough_pane_gives_two_sheets():
    packed = pack(block(SLAB, material=FROSTED))
    assert {PANES, SHEETS} <= packed.flags
    assert sorted(marks(packed)) == [BENDS] * 8 + [0, 0, 1, 1]
    assert sorted(sheets(packed)["normal"].tolist()) == [[0, 0, -1], [0, 0, 1]]
    for sheet in sheets(packed):
        assert (sheet["offset"], sheet["alpha"], sheet["index"]) == pytest.approx(
            (-0.01, 0.04, 1.5)
        )
        assert not sheet["is_thin"]
        assert not sheet["is_ggx"]


def test_the_panes_of_a_facade_share_their_sheets():
    places = [(3 * x, 3 * y, z) for x in range(12) for y in range(12) for z in (0, 0.05)]
    packed = pack(*(exported(block(SLAB, at, FROSTED)) for at in places))
    assert np.bincount(marks(packed)[marks(packed) >= 0]).tolist() == [2 * 144] * 4
    assert len(np.unique(np.abs(sheets(packed)["normal"]), axis=0)) == 1
    for number, sheet in enumerate(sheets(packed)):
        corners = corners_of(packed.world.geometry, np.flatnonzero(marks(packed) == number))
        assert np.abs(corners @ sheet["normal"] + sheet["offset"]).max() < 1e-4
        assert ((corners > sheet["box"]["lower"]) & (corners < sheet["box"]["upper"])).all()


def test_only_the_largest_sheets_are_kept():
    def window(size, at):
        return quad(material=THIN, to_world=sunlit.translate(at) @ sunlit.scale(size))

    singles = [window(1 + z / 1000, (0, 0, z)) for z in range(1, 200)]
    packed = pack(*singles, *(window(0.5, (2 * x, 0, 0)) for x in range(9)))
    assert len(sheets(packed)) == MAX_SHEETS
    assert marks(packed)[::2].tolist() == [BENDS] * 169 + [*range(30, 0, -1)] + [0] * 9


@pytest.mark.parametrize(
    ("meshes", "count"),
    [
        ([quad(material=THIN)], 1),
        ([flipped(quad(material=THIN), [0])], 1),
        ([quad(material=THIN), quad(material=replace(THIN, roughness=0.1))], 2),
        ([exported(block(material=THIN))], 6),
        ([sphere(8, material=THIN)], 0),
        ([joined(sphere(8, material=THIN))], 0),
        ([quad(material=replace(THIN, roughness=0.5))], 0),
    ],
)
def test_flat_thin_walls_form_sheets(meshes, count):
    found = sheets(pack(*meshes))
    assert len(found) == count
    assert (found["is_thin"] & found["is_ggx"]).all()


def test_instances_are_smooth_panes_but_no_sheets(monkeypatch):
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    pane = block((1, 1, 0.1))
    materials = FROSTED, GLASS, sunlit.Diffuse(), GLASS
    moves = (sunlit.translate((0, 0, z)) for z in range(4))
    packed = pack(*(replace(pane.moved(next(moves)), material=each) for each in materials))
    assert not packed.placed
    firsts = packed.world.geometry.objects.array["first_primitive"]
    assert [(marks(packed)[row : row + 12] == SMOOTH).sum() for row in firsts] == [0, 4, 0, 4]
    assert len(sheets(packed)) == 0
