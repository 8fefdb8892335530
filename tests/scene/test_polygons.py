import numpy as np
import pytest
from numpy.testing import assert_allclose

from sunlit.scene import polygons, transforms
from sunlit.scene.polygons import triangulate

OUTLINES_AND_AREAS = [
    ([(0, 0), (2, 0), (0, 1)], 1),
    ([(0, 0), (2, 0), (2, 1), (0, 1)], 2),
    ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),  # A dart.
    ([(0, 0), (1, 0), (2, 0), (2, 2), (1, 3), (0, 2)], 5),  # A house, with an idle corner.
    ([(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (2, 1), (1, 1), (1, 2), (0, 2)], 5),  # A U.
    (
        [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
        8,
    ),  # A ring.
]


@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("axis", [(0, 0, 1), (1, 0, 0), (0, 1, 0), (1, 2, 3)])
def test_triangles_cover_each_polygon_once_and_face_its_way(monkeypatch, axis, winding):
    monkeypatch.setattr(polygons, "_BATCH", 5)
    cases = [
        (np.roll(outline[::winding], shift, axis=0), area)
        for outline, area in OUTLINES_AND_AREAS
        for shift in range(len(outline))
    ]
    rotation = transforms.rotate(axis, 90)[:3, :3]
    positions = np.concatenate([outline for outline, _ in cases]) @ rotation[:, :2].T + 1e4
    sizes = np.array([len(outline) for outline, _ in cases], np.int32)

    triangles = triangulate(positions, np.arange(len(positions), dtype=np.int32), sizes)

    a, b, c = positions[triangles.T]
    areas = np.cross(b - a, c - a) @ rotation[:, 2] * winding / 2
    assert areas.min() > -1e-9
    totals = np.bincount(np.repeat(np.arange(len(sizes)), sizes - 2), areas)
    assert_allclose(totals, [area for _, area in cases])


def test_a_convex_quad_is_cut_from_its_first_corner():
    positions = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0.5), (0, 1, 0)])
    triangles = triangulate(positions, np.arange(4, dtype=np.int32), np.array([4], np.int32))
    assert triangles.tolist() == [[0, 1, 2], [0, 2, 3]]
