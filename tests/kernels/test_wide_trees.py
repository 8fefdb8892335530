"""The builder of Sunlit's own BVH."""

import numpy as np
import pytest

from sunlit.kernels.precompute.hierarchy import MAX_TREE_DEPTH
from sunlit.pack.wide_trees import build_wide_tree
from support.trees import check_tree, children_of


def scattered(random, count):
    centres = random.normal(size=(count, 3))
    return centres, 0.05 * random.random((count, 3))


def alike(random, count):
    return np.ones((count, 3)), np.ones((count, 3))


def points_in_a_plane(random, count):
    return random.normal(size=(count, 3)) * [1, 0, 1], np.zeros((count, 3))


def far_and_tiny(random, count):
    return 1e6 + random.normal(size=(count, 3)), 1e-3 * random.random((count, 3))


def of_every_size(random, count):
    sizes = np.geomspace(1e-30, 1e30, count)[:, None] * random.uniform(1, 1.1, (count, 3))
    return 3 * sizes, sizes


def build(boxes, count, longest_run):
    centres, reaches = boxes(np.random.default_rng(count), count)
    lower = np.float32(centres - reaches)
    upper = np.float32(centres + reaches)
    tree = build_wide_tree(lower, upper, longest_run, 0, 0)
    return tree, lower[tree.order], upper[tree.order]


@pytest.mark.parametrize("longest_run", [1, 4])
@pytest.mark.parametrize("count", [1, 2, 9, 700])
@pytest.mark.parametrize(
    "boxes", [scattered, alike, points_in_a_plane, far_and_tiny, of_every_size]
)
def test_every_box_is_inside_all_those_above_it(boxes, count, longest_run):
    tree, lower, upper = build(boxes, count, longest_run)
    assert sorted(tree.order) == [*range(count)]
    assert check_tree(tree.nodes, [0], lower, upper, tree.lasts) <= MAX_TREE_DEPTH
    assert np.diff(np.flatnonzero(tree.lasts), prepend=-1).max() <= longest_run


def test_nodes_are_small_and_nearly_full():
    tree, *_ = build(scattered, 5000, 4)
    assert tree.nodes.itemsize == 80
    assert np.mean([len([*children_of(node)]) for node in tree.nodes]) > 6


def test_a_box_grows_by_less_than_a_cell_and_takes_the_slot_of_its_corner():
    corners = np.float32([[slot & 1, slot >> 1 & 1, slot >> 2] for slot in range(8)])
    shuffled = np.random.default_rng(0).permutation(corners)
    tree = build_wide_tree(shuffled, shuffled + np.float32(0.3), 1, 0, 0)
    [node] = tree.nodes
    _, lower, upper = zip(*children_of(node), strict=True)
    np.testing.assert_allclose(lower, corners, atol=2 * 1.3 / 255)
    np.testing.assert_allclose(upper, corners + 0.3, atol=2 * 1.3 / 255)
