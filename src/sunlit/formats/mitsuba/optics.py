"""The inputs that several BSDFs share: reflectances, indices of refraction and facets."""

from functools import partial
from typing import Any

import numpy as np

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.mitsuba.nodes import NUMBER, Node
from sunlit.formats.mitsuba.textures import color, number
from sunlit.formats.xml.values import STRING, Written, create
from sunlit.scene import indices
from sunlit.scene.materials import MAX_METAL_INDEX
from sunlit.scene.textures import Texture

MIRROR_INDEX = 0.0, 1.0
"""The `eta` and `k` that reflect everything."""

_LEAST_ALPHA = 1e-4
_MATCHED = 1e-3
_LEGACY_CEILING = 0.99
# Phong's facets are close to Beckmann's of the same width.
_DISTRIBUTIONS = {"beckmann": "beckmann", "ggx": "ggx", "phong": "beckmann", "as": "beckmann"}


def reflectance(node: Node, name: str, default: float) -> Written[Any]:
    """One above 1 is an error, except that 0.6 scales it down."""
    written = color(node, name, default)
    if not node.is_legacy or isinstance(written.value, Texture) or np.max(written.value) <= 1:
        return written
    written.location.warn(f"{written.name} is above 1, and is scaled down as in Mitsuba 0.6")
    return written.meaning(
        arithmetic.multiply(written.value, _LEGACY_CEILING / np.max(written.value))
    )


def index(node: Node, name: str, default: str) -> Written[float]:
    """A number, or the name of a substance."""
    written = node.get_or(name, STRING, default)
    if written.value.strip()[:1].isalpha():
        substance = written.value.strip()
        return written.meaning(create(written.location, indices.dielectric, name=substance))
    found = NUMBER.read(written.name, written.text, written.location)
    if found.value <= 0:
        raise found.error("a positive number")
    return found


def relative_index(node: Node, default: str) -> Written[float]:
    inside = index(node, "int_ior", default)
    outside = index(node, "ext_ior", "air")
    return inside.meaning(inside.value / outside.value, name=f"{inside.name} over {outside.name}")


def coat_index(node: Node, default: str) -> Written[float]:
    """An `int_ior` of 1 means no coat, though it is a little under that of air."""
    ratio = relative_index(node, default)
    return ratio.meaning(1.0) if 1 - _MATCHED < ratio.value < 1 else ratio


def complex_index(node: Node) -> tuple[Written[Any], Written[Any]]:
    """A conductor's `eta` and `k`. The default is a perfect mirror, but in 0.6 it is copper."""
    name = node.get_or("material", STRING, "Cu" if node.is_legacy else "none")
    defaults: tuple[Any, Any] = MIRROR_INDEX
    if name.value.strip().lower() != "none":
        if node.has("eta") and not node.is_legacy:
            raise node.error('takes "material" or "eta" and "k", not both')
        defaults = create(name.location, indices.metal, name=name.value.strip())
    eta, k = map(partial(_part_of_index, node), ("eta", "k"), defaults)
    if not node.is_legacy:
        return eta, k
    over_outside = 1 / index(node, "ext_eta", "air").value
    eta, k = (
        each.meaning(node.create(arithmetic.multiply, first=each, second=over_outside))
        for each in (eta, k)
    )
    return eta, k


def _part_of_index(node: Node, name: str, default: Any) -> Written[Any]:
    """People write huge ones for a mirror, which the largest that Sunlit takes already is."""
    written = color(node, name, default, is_bounded=False)
    if isinstance(written.value, Texture) or np.max(written.value) <= MAX_METAL_INDEX:
        return written
    if name == "eta":
        node.note(f'has its "eta" taken as at most {MAX_METAL_INDEX}')
    return written.meaning(np.minimum(written.value, MAX_METAL_INDEX).tolist())


def facets(node: Node) -> dict[str, Any]:
    """The `roughness`, `anisotropy` and `distribution` of a rough material."""
    node.ignore("sample_visible")
    distribution = _DISTRIBUTIONS[node.word("distribution", _DISTRIBUTIONS, "beckmann")]
    if not (node.has("alpha_u") or node.has("alpha_v")):
        alpha_u = alpha_v = _width(node, "alpha")
    elif node.has("alpha") or not (node.has("alpha_u") and node.has("alpha_v")):
        raise node.error('takes either "alpha", or both "alpha_u" and "alpha_v"')
    else:
        alpha_u = _width(node, "alpha_u")
        alpha_v = _width(node, "alpha_v")
    roughness, anisotropy = arithmetic.facets(alpha_u, alpha_v)
    roughness = within_reach(node, roughness)
    return {"roughness": roughness, "anisotropy": anisotropy, "distribution": distribution}


def within_reach(node: Node, roughness: Any) -> Any:
    if isinstance(roughness, Texture) or roughness <= 1:
        return roughness
    node.note("is rougher than Sunlit's materials can be; its mean alpha is taken as 1")
    return 1.0


def _width(node: Node, name: str) -> Any:
    alpha = number(node, name, 0.1)
    if isinstance(alpha.value, Texture):
        return alpha.value
    if alpha.value < 0:
        raise alpha.error("0 or more")
    return max(alpha.value, _LEAST_ALPHA)
