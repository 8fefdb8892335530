"""`<phase>`. Each gives its mean cosine, which is all that Henyey and Greenstein's takes."""

import numpy as np

from sunlit.formats.mitsuba.colors import NUMBERS
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.scene.media import MAX_ANISOTROPY


def mean_cosine(node: Node, default: float = 0.0) -> float:
    """Of a medium's phase function."""
    found = node.child("phase", _PHASES)
    return float(np.clip(default if found is None else found, -MAX_ANISOTROPY, MAX_ANISOTROPY))


def _stand_in(node: Node, cosine: float) -> float:
    node.note(f'is taken as "hg" with its mean cosine, g = {cosine:.3g}')
    return cosine


def _mixed(node: Node, weights: tuple[float, ...]) -> float:
    cosines = node.children("phase", _PHASES)
    if len(cosines) != len(weights):
        raise node.error(f"needs {len(weights)} <phase>, not {len(cosines)}")
    return _stand_in(node, float(np.average(cosines, weights=weights)))


def _blend(node: Node) -> float:
    weight = node.number("weight", 0.5, 0, 1)
    return _mixed(node, (1 - weight, weight))


def _shares(node: Node, name: str, least_count: int) -> tuple[float, ...]:
    written = node.require(name, NUMBERS)
    if len(written.value) < least_count or min(written.value) < 0 or not any(written.value):
        raise written.error(f"{least_count} or more numbers from 0 up, not all of them 0")
    return written.value


def _table(node: Node) -> float:
    """Its values are joined by straight lines, over cosines from -1 to 1."""
    values = np.array(_shares(node, "values", 2))
    cosines = np.linspace(-1, 1, len(values))
    means = (values[1:] + values[:-1]) / 2
    moments = means * (cosines[1:] + cosines[:-1]) / 2 + np.diff(values) * np.diff(cosines) / 12
    return _stand_in(node, float(moments.sum() / means.sum()))


_PHASES: Builders[float] = {
    "isotropic": lambda _: 0.0,
    "hg": lambda node: node.number("g", 0.8, -1, 1),
    "rayleigh": lambda node: _stand_in(node, 0.0),
    "blendphase": _blend,
    "mixturephase": lambda node: _mixed(node, _shares(node, "weights", 1)),
    "tabphase": _table,
}
