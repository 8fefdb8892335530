"""Grouping linked nodes."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from sunlit.scene.groups import connected


@pytest.mark.parametrize("seed", range(5))
def test_linked_nodes_share_their_least_as_a_root(seed):
    first, second = np.random.default_rng(seed).integers(0, 300, (2, 60 * seed))
    links = np.zeros((300, 300))
    links[first, second] = 1
    labels = connected_components(links, directed=False)[1]
    least = np.unique(labels, return_index=True)[1]
    np.testing.assert_array_equal(connected(300, first, second), least[labels])
