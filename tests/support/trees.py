"""Reading a wide BVH without its kernels."""

import numpy as np


def check_tree(nodes, roots, lower, upper, lasts):
    """Each leaf is reached once, and is inside every box on the way. It gives the tree's depth."""
    visits = np.zeros(len(lasts), int)

    def descend(link, low, high):
        if link < 0:
            run = slice(~link, ~link + 1 + np.argmax(lasts[~link:]))
            visits[run] += 1
            assert (low <= lower[run]).all()
            assert (high >= upper[run]).all()
            return 0
        children = children_of(nodes[link])
        return 1 + max(
            descend(to, np.maximum(low, a), np.minimum(high, b)) for to, a, b in children
        )

    depth = max(descend(root, -np.inf, np.inf) for root in roots)
    assert (visits == 1).all()
    return depth


def children_of(node):
    """The link and the corners of each."""
    *exponents, filled = node["header"].tobytes()
    spacing = np.ldexp(np.float32(1), np.array(exponents) - 127)
    lower, upper = (
        node["origin"] + np.frombuffer(node[side].tobytes(), np.uint8).reshape(3, 8).T * spacing
        for side in ("lower", "upper")
    )
    for slot, offset in enumerate(node["offsets"].tobytes()):
        if filled >> slot & 1:
            is_run = offset >= 128
            link = ~(node["first_leaf"] + offset - 128) if is_run else node["first_node"] + offset
            yield link, lower[slot], upper[slot]
