"""Examples of any kind of material, made from its declared inputs."""

import itertools

import numpy as np

from sunlit.scene.inputs import Form


def moderate_examples(kind):
    """All of its layers are on, and rough enough for a quadrature."""
    random = np.random.default_rng(0)
    fractions = {
        name: random.uniform(0.45, 0.8, 3 if is_color else None)
        for name, (_, high, is_color) in kind.ranges().items()
        if high == 1
    }
    booleans = _booleans(kind)
    ways = itertools.product([False, True], repeat=len(booleans))
    return [kind(**fractions, **dict(zip(booleans, way, strict=True))) for way in ways]


def extreme_examples(kind, count=24):
    """Each input is at one end of its range. The first two have all low, and all high."""
    ranges = {name: each[:2] for name, each in kind.ranges().items()}
    ranges |= dict.fromkeys(_booleans(kind), (False, True))
    ends = np.random.default_rng(0).integers(0, 2, (count, len(ranges)))
    ends[:2] = [[0], [1]]
    rows = (zip(ranges.items(), row, strict=True) for row in np.unique(ends, axis=0))
    return [kind(**{name: values[end] for (name, values), end in row}) for row in rows]


def _booleans(kind):
    return [name for name, each in kind.inputs().items() if each.form is Form.BOOLEAN]
