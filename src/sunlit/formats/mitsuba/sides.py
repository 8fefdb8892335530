"""The backs of materials. In Mitsuba, that of an opaque one is black unless it is `twosided`."""

from dataclasses import replace
from typing import Any

from sunlit.scene.hair import Hair
from sunlit.scene.materials import (
    Blend,
    Diffuse,
    Disney,
    Glass,
    Material,
    RoughGlass,
    ThinGlass,
    Translucent,
)

BLACK = Diffuse(0, name="black")
GREY = Diffuse(0.5, name="default", back=BLACK)


def one_sided(material: Material) -> Material:
    return with_back(material, BLACK) if is_opaque(material) else material


def with_back(material: Material, back: Material | None) -> Material:
    """With `None`, the back is as the front."""
    if isinstance(material, Blend):
        halves: dict[str, Any] = {
            name: with_back(getattr(material, name), None) for name in ("first", "second")
        }
        material = replace(material, **halves)
    is_black = isinstance(material, Diffuse) and material.albedo == BLACK.albedo
    return replace(material, back=None if is_black and back is BLACK else back)


def is_opaque(material: Material) -> bool:
    return not any(map(_transmits, material.parts()))


def _transmits(material: Material) -> bool:
    if isinstance(material, Disney):
        return material.transmission != 0
    return isinstance(material, Glass | RoughGlass | ThinGlass | Translucent | Hair)
