"""Setting up the compiled tree builder."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.precompute.hierarchy import (
    MAX_BINS,
    MAX_TREE_DEPTH,
    Emission,
    Group,
    Hierarchy,
    Item,
    Node,
)


def new_hierarchy(
    lower: NDArray[Any], upper: NDArray[Any], emissions: Buffer[Emission], max_leaf_size: int
) -> Hierarchy:
    """Room for a tree over one or more boxes, whose ids are their rows."""
    items = types.zeros(Item, len(lower))
    items.array["bounds"]["lower"] = lower
    items.array["bounds"]["upper"] = upper
    items.array["id"] = np.arange(len(lower))
    return Hierarchy(
        items,
        emissions,
        max_leaf_size,
        nodes=types.zeros(Node, 2 * len(lower) - 1),
        node_count=types.zeros(int, 1),
        pending=types.zeros(int, MAX_TREE_DEPTH + 1),
        bins=types.zeros(Group, MAX_BINS),
        costs=types.zeros(float, MAX_BINS),
    )
