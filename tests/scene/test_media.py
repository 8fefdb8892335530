"""Describing media, and what is packed of them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sunlit import (
    Glass,
    Medium,
    PointLight,
    Scene,
    SceneError,
    Sphere,
    SunLight,
    Volume,
    scale,
    translate,
)
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.media import records
from sunlit.kernels.media.records import GLOWING_MEDIA, GRIDS, LIT_STRETCHES, MEDIA, STATED_SIDES
from sunlit.pack.volumes import pack_volumes
from sunlit.pack.world import pack_scene
from sunlit.scene.overrides import override
from sunlit.scene.staging import stage
from support.fog import sampled
from support.scenes import camera

SMOKE = Medium(scattering=1)
ONES = np.ones((2, 2, 2))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Medium(absorption=-1), "absorption"),
        (lambda: Medium(scattering=(1, np.nan, 1)), "scattering"),
        (lambda: Medium(anisotropy=1), "anisotropy"),
        (lambda: Volume(-ONES, SMOKE), "density.*-1"),
        (lambda: Volume(ONES * np.nan, SMOKE), "density.*nan"),
        (lambda: Volume(ONES[0], SMOKE), r"shape \(2, 2\)"),
        (lambda: Volume(ONES[:0], SMOKE), "shape"),
        (lambda: Volume(np.broadcast_to(1.0, (2048,) * 3), SMOKE), "up to 1,073,741,824"),
        (lambda: Volume(ONES, 1), "a Medium"),
        (lambda: Volume(ONES, SMOKE, np.diag([1, 0, 1, 1])), "to_world"),
        (lambda: Volume(ONES, SMOKE, color=2 * ONES), "color"),
        (lambda: Volume(ONES, SMOKE, transfer=[(1, 1, 1), (0, 1, 1)]), "rising"),
        (lambda: Sphere(interior=1), "a Medium or a Volume"),
        (lambda: pack_scene(Scene([Volume(np.eye(2)[None] * 1e9, SMOKE)])), "Scale down"),
    ],
)
def test_bad_media_are_refused(make, words):
    with pytest.raises(SceneError, match=words):
        make()


@pytest.mark.parametrize(
    ("scene", "flags"),
    [
        (Scene([Sphere(material=Glass())]), set()),
        (Scene([Sphere(material=Glass(), interior=Medium())], medium=Medium()), set()),
        (Scene([Sphere(interior=Medium(absorption=1))]), {MEDIA}),
        (
            Scene([Sphere(interior=Medium(emission=1), exterior=Medium())]),
            {MEDIA, GLOWING_MEDIA, STATED_SIDES},
        ),
        (Scene([Volume(ONES, SMOKE)], lights=[PointLight((9, 0, 0))]), {MEDIA, PHASE, GRIDS}),
        (
            Scene([Volume(ONES, SMOKE)], lights=[PointLight((0, 0, 0))]),
            {MEDIA, PHASE, GRIDS, LIT_STRETCHES},
        ),
    ],
)
def test_a_scene_compiles_only_the_media_that_it_has(scene, flags):
    assert (
        pack_scene(scene).flags & {MEDIA, PHASE, GRIDS, GLOWING_MEDIA, STATED_SIDES, LIT_STRETCHES}
        == flags
    )


@pytest.mark.parametrize(
    "scene",
    [Scene([Volume(ONES, Medium(emission=1))]), Scene([Sphere()], medium=Medium(1, emission=1))],
)
def test_a_glowing_medium_needs_no_studio(scene):
    assert stage(scene).environment is None


def test_a_volume_is_framed_alike_as_an_object_and_as_the_medium():
    volume = Volume(ONES, SMOKE, translate((10, 0, 0)) @ scale(3))
    as_object, as_medium = (override(each)[1] for each in (Scene(volume), Scene(medium=volume)))
    np.testing.assert_array_equal(as_medium.to_world, as_object.to_world)


def test_a_haze_under_the_sun_reaches_above_the_camera():
    ball = Sphere(radius=0.25)
    view = camera((0, 1.75, 5))
    packed = pack_scene(Scene([ball], view, [SunLight((0, -1, 0))], medium=SMOKE))
    ceiling = packed.world.media.table.array["ceiling"][records.HAZE] + packed.origin[1]
    assert ceiling == pytest.approx(3.75, abs=1e-3)


@settings(max_examples=25)
@given(st.tuples(*[st.integers(1, 14)] * 3), st.integers(0, 99), st.booleans())
def test_cells_bound_their_volume(shape, seed, has_transfer):
    random = np.random.default_rng(seed)
    grid = random.random(shape) * (random.random(shape) < 0.02) + random.integers(2) / 8
    stops = [(0, 1, 0), (0.2, 1, 0), (0.3, 1, 5), (0.4, 1, 1)] if has_transfer else None
    packed = pack_volumes([Volume(grid, SMOKE, transfer=stops)], np.zeros(3))
    counts = packed.volumes.array["cells"][0].astype(int)
    cells = packed.cells.array.reshape(counts[::-1])
    points = random.random((2000, 3))
    density = sampled(grid, np.eye(4), points)[:, 0]
    if stops:
        density = np.interp(density, *np.array(stops)[:, ::2].T)
    nudged = points * counts + random.choice([-1, 1], points.shape) * records.CELL_MARGIN
    own = cells[*nudged.astype(int).clip(0, counts - 1).T[::-1]]
    assert (own["least"] <= density + 1e-5).all()
    assert (density <= own["majorant"] + 1e-5).all()
    gaps = np.abs(
        np.indices(cells.shape).reshape(3, -1, 1) - np.array(np.nonzero(cells["majorant"]))[:, None]
    )
    assert (cells["clearance"].reshape(-1, 1) <= (gaps.max(axis=0) - 1).clip(0)).all()


def test_copies_of_a_volume_share_its_voxels_and_cells():
    volume = Volume(np.random.default_rng(0).random((8, 8, 8)), SMOKE)
    packed = pack_volumes([volume, volume.moved(scale(2))], np.zeros(3))
    assert np.shares_memory(packed.voxels.array, volume.density)
    assert len(packed.cells) == 8
