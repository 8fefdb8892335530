"""`<medium>`, and the two sides of a shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.grids.resampling import fitted
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.mitsuba.phases import mean_cosine
from sunlit.formats.mitsuba.volumes import field
from sunlit.formats.substances import SUBSTANCES, Substance
from sunlit.scene.media import MAX_COEFFICIENT, Filling, Medium, Volume

_VACUUM = Medium()
_PRESET_SCALE = 100  # 0.6's presets are for each decimetre.


def sides(node: Node) -> dict[str, Any]:
    """A mesh's `interior` and `exterior`. To name one is to say that the other is a vacuum."""
    found = {side: node.child("medium", MEDIA, side) for side in ("interior", "exterior")}
    if node.take_children("medium"):
        raise node.error('must name each <medium> "interior" or "exterior"')
    return {side: each or _VACUUM for side, each in found.items()} if any(found.values()) else {}


def substance_of(node: Node) -> Substance:
    return SUBSTANCES[node.word("material", SUBSTANCES, "skin1")]


def measured(node: Node, preset: Substance) -> Medium:
    """A medium as 0.6 gives it: a preset, of which either pair of coefficients may be replaced."""
    absorption, reduced, cosines, _ = preset
    absorption = _PRESET_SCALE * absorption
    scattering = _PRESET_SCALE * reduced / (1 - cosines)
    if node.has("sigma_t") or node.has("albedo"):
        total = absorption + scattering
        albedo = _even(node, "albedo", scattering / total, 1)
        total = _even(node, "sigma_t", total)
        absorption = total * (1 - albedo)
        scattering = total * albedo
    else:
        absorption = _even(node, "sigma_a", absorption)
        scattering = _even(node, "sigma_s", scattering)
    # With no phase function, g acts by the similarity relation.
    scattering = scattering * (1 - np.array(constant_color(node, "g", tuple(cosines))))
    return _medium(node, absorption, scattering)


def _even(node: Node, name: str, default: Any, most: float = MAX_COEFFICIENT) -> NDArray[Any]:
    found = field(node, name, default, most)
    if found.interpolation:
        raise node.error(f'cannot have a grid as its "{name}"; use "heterogeneous"')
    return found.color


def _medium(node: Node, absorption: NDArray[Any], scattering: NDArray[Any]) -> Medium:
    node.ignore("sample_emitters", "has_spectral_extinction")
    node.ignore("strategy", "sampling_density", "channel", "medium_sampling_weight")
    node.ignore("method", "step_size")
    scale = node.number("scale", 1, 0)
    return node.create(
        Medium,
        absorption=(scale * absorption).tolist(),
        scattering=(scale * scattering).tolist(),
        anisotropy=mean_cosine(node),
    )


def _homogeneous(node: Node) -> Filling:
    if node.is_legacy:
        return measured(node, substance_of(node))
    total = _even(node, "sigma_t", 1.0)
    albedo = _even(node, "albedo", 0.75, 1)
    return _medium(node, total * (1 - albedo), total * albedo)


def _heterogeneous(node: Node) -> Filling:
    """It ends with its density's box, which for a constant is the unit cube."""
    name = "density" if node.is_legacy and not node.has("sigma_t") else "sigma_t"
    density = field(node, name, 1.0, MAX_COEFFICIENT)
    albedo = field(node, "albedo", 0.75, 1)
    share = np.ones(3) if albedo.interpolation else albedo.color
    return node.create(
        Volume,
        density=density.grid.values,
        medium=_medium(node, 1 - share, share),
        to_world=density.grid.to_world,
        color=fitted(albedo.grid, density.grid) if albedo.interpolation else None,
        interpolation=density.interpolation or albedo.interpolation or "nearest",
        name=node.label(),
    )


MEDIA: Builders[Filling] = {"homogeneous": _homogeneous, "heterogeneous": _heterogeneous}
