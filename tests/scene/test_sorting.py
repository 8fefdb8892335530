"""The quick sorts that welding and the casters' patches rest on."""

import numpy as np

from sunlit import Mesh, Scene, Sphere
from sunlit.pack.faces import corners_of
from sunlit.pack.first_patches import first_patches
from sunlit.pack.meshes import area_normals
from sunlit.pack.pieces import _ranks
from sunlit.pack.world import pack_scene
from sunlit.scene.groups import sort_in_place


def test_a_sort_in_place_is_stable():
    keys = np.random.default_rng(0).integers(50, size=1000) << 40
    ordered = keys.copy()
    assert np.array_equal(sort_in_place(ordered), np.argsort(keys, kind="stable"))
    assert np.array_equal(ordered, np.sort(keys))


def test_hashes_that_differ_in_their_lowest_bits_alone_get_ranks_of_their_own():
    random = np.random.default_rng(0)
    high = random.integers(2**64, size=20, dtype=np.uint64)
    hashes = random.choice(high, 1000) ^ random.integers(8, size=1000, dtype=np.uint64)
    assert np.array_equal(_ranks(hashes), np.unique(hashes, return_inverse=True)[1])


def test_patches_hold_each_face_once_among_others_of_its_size():
    random = np.random.default_rng(0)
    counts = [20_000, 1, 300]
    meshes = [Mesh(random.random((3 * n, 3)), np.arange(3 * n).reshape(-1, 3)) for n in counts]
    geometry = pack_scene(Scene([*meshes, Sphere((5, 0, 0), 2)])).world.geometry
    sizes = np.array([*counts, 1])
    starts = np.cumsum(sizes) - sizes
    *cuts, (_, ball) = first_patches(geometry, starts, sizes, is_fine=True)
    assert np.allclose(ball[:, [0, 4]], [[1, 16 * np.pi]])
    for start, count, (order, patches) in zip(starts[:-1], counts, cuts, strict=True):
        assert np.array_equal(np.sort(order), np.arange(count))
        groups = np.split(start + order, np.cumsum(patches[:-1, 0]).astype(int))
        for faces, patch in zip(groups, patches, strict=True):
            corners = corners_of(geometry, faces)
            areas = np.linalg.norm(area_normals(corners), axis=1) / 2
            assert areas.max() < 2 * areas.min()
            middle = corners.mean(axis=(0, 1), dtype=float)
            assert np.allclose(patch, [len(faces), *middle, areas.mean()], atol=1e-6)
