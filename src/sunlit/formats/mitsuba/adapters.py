"""The BSDFs that wrap others, and the table of all BSDFs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sunlit.formats.mitsuba import textures
from sunlit.formats.mitsuba.bsdfs import SURFACES
from sunlit.formats.mitsuba.coatings import Coat
from sunlit.formats.mitsuba.colors import NUMBERS
from sunlit.formats.mitsuba.legacy_bsdfs import LEGACY_SURFACES
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.mitsuba.sides import BLACK, is_opaque, one_sided, with_back
from sunlit.formats.texture_arithmetic import at_most, multiply
from sunlit.scene.materials import Blend, Glass, Material, RoughGlass
from sunlit.scene.textures import ImageTexture, Texture


def _nested(node: Node, *counts: int) -> list[Material]:
    found = node.children("bsdf", BSDFS)
    if len(found) not in counts:
        raise node.error(f"needs {' or '.join(map(str, counts))} <bsdf>, not {len(found)}")
    return found


def _two_sided(node: Node) -> Material:
    allows_transmission = node.flag("allow_transmission")
    front, *backs = _nested(node, 1, 2)
    if not all(map(is_opaque, (front, *backs))):
        refracts = any(isinstance(each, Glass | RoughGlass) for each in front.parts())
        if backs or refracts or not allows_transmission:
            raise node.error("can hold only BSDFs that let no light through")
    if backs and backs[0].total_opacity() != front.total_opacity():
        raise node.error("cannot hold two BSDFs with different masks")
    behind = with_back(backs[0] if backs else front, None)
    mirrored = _seen_from_behind(behind)
    back = replace(mirrored, opacity=1) if backs or mirrored != behind else None
    return node.create(lambda: with_back(front, back if is_opaque(front) else None))


def _seen_from_behind(material: Material) -> Material:
    """`twosided` mirrors what it holds, so a bump on the front is a bump on the back too."""
    if isinstance(material, Blend):
        first, second = map(_seen_from_behind, (material.first, material.second))
        material = replace(material, first=first, second=second)
    if material.normal_map:
        material = replace(material, normal_strength=-material.normal_strength)
    if material.height_map:
        material = replace(material, height_scale=-material.height_scale)
    return material


def _mask(node: Node) -> Material:
    opacity = at_most(textures.number(node, "opacity", 0.5).value, 1)
    [material] = _nested(node, 1)
    return replace(material, opacity=multiply(material.opacity, opacity))


def _blend(node: Node) -> Material:
    if not (node.has("weight") or node.is_legacy):
        raise node.error('needs the property "weight"')
    weight = textures.number(node, "weight", 0.5)
    if node.is_legacy:  # It takes a texture of any name.
        weight = node.child("texture", textures.NUMBERS) or weight
    first, second = _nested(node, 2)
    return node.create(_blended, first=first, second=second, weight=at_most(weight.value, 1))


def _mixture(node: Node) -> Material:
    written = node.require("weights", NUMBERS)
    weights = written.value
    if not weights or min(weights) < 0:
        raise written.error("numbers from 0 up, one for each <bsdf>")
    total = max(1 - sum(weights), 0)
    mixed: Material = BLACK
    for weight, material in zip(weights, _nested(node, len(weights)), strict=True):
        total += weight
        mixed = node.create(_blended, first=mixed, second=material, weight=weight / (total or 1))
    return mixed


def _blended(first: Material, second: Material, weight: Any) -> Material:
    return first if weight == 0 else second if weight == 1 else Blend(first, second, weight)


def _bump_map(node: Node) -> Material:
    shadows = _bump_shadows(node)
    scale = node.number("scale", 1)
    height = node.child("texture", textures.NUMBERS)
    [material] = _nested(node, 1)
    if height is None:
        raise node.error("needs a <texture>")
    if not isinstance(height.value, Texture):
        return material
    return _with_map(
        node, material, height_map=height.value, height_scale=scale, bump_shadows=shadows
    )


def _normal_map(node: Node) -> Material:
    normals = node.child("texture", textures.COLORS) or textures.color(node, "normalmap", None)
    [material] = _nested(node, 1)
    if (texture := normals.value) is None:
        raise node.error('needs a <texture name="normalmap">')
    if not isinstance(texture, Texture):
        texture = ImageTexture(np.broadcast_to(np.float32(texture), (1, 1, 3)), "linear")
    return _with_map(node, material, normal_map=texture, bump_shadows=_bump_shadows(node))


def _bump_shadows(node: Node) -> str:
    node.ignore("flip_invalid_normals")
    return "soft" if node.flag("use_shadowing_function", not node.is_legacy) else "hard"


def _with_map(node: Node, material: Material, **fields: Any) -> Material:
    """On both sides."""
    name = next(iter(fields))
    if any(getattr(each, name) for each in material.parts()):
        raise node.error("around another of its kind is not supported")
    if material.back not in (None, BLACK):
        fields["back"] = _with_map(node, material.back, **fields)
    return node.create(partial(replace, material), **fields)


def _coating(node: Node) -> Material:
    """Exporters put `twosided` inside it as well as around it."""
    [base] = _nested(node, 1)
    coat = Coat(node)
    back = coat.over(base.back) if base.back and base.back != BLACK else base.back
    return with_back(coat.over(base), back)


def _surface(build: Callable[[Node], Material], node: Node) -> Material:
    return one_sided(build(node))


def _labelled(build: Callable[[Node], Material], node: Node) -> Material:
    return replace(build(node), name=node.label())


_BUILDERS: Builders[Material] = {
    **{kind: partial(_surface, each) for kind, each in {**SURFACES, **LEGACY_SURFACES}.items()},
    "twosided": _two_sided,
    "mask": _mask,
    "blendbsdf": _blend,
    "mixturebsdf": _mixture,
    "coating": _coating,
    "roughcoating": _coating,
    "bumpmap": _bump_map,
    "bump": _bump_map,
    "normalmap": _normal_map,
}

BSDFS: Builders[Material] = {kind: partial(_labelled, each) for kind, each in _BUILDERS.items()}
