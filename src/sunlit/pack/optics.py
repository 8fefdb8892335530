"""What a material does to light that crosses it or glances off it, as far as packing must know."""

import math
from typing import NamedTuple

from sunlit.kernels.materials.lobes import BOUNDARIES, DELTA, NEARLY_MATCHED
from sunlit.pack.needs import is_bumpy, needs_of, original, recipe_needs, stand_ins
from sunlit.scene.materials import (
    Blend,
    CoatedMetal,
    Disney,
    Material,
    Plastic,
    Principled,
    RoughGlass,
)
from sunlit.scene.textures import Texture
from sunlit.shaders.kinds import ShaderMaterial

NARROWEST_LOBE = 1e-3
"""The width below which `ggx.alpha_of` does not go."""
_WIDEST_SHARP_LOBE = 0.1
_ROUGH_GLASSES = Principled, RoughGlass, Disney


class Optics(NamedTuple):
    """How a material transmits. The defaults are those of one that does not."""

    transmits: bool = False
    is_thin: bool = False
    fills_solids: bool = False
    ior: float = math.nan  # If it is a constant.
    makes_smooth_panes: bool = False
    sheet_alpha: float = 0.0  # The width of its lobe, if its flat faces make sheets.
    is_ggx: bool = False


def optics_of(material: Material) -> Optics:
    if not needs_of(material).transmits:
        return Optics()
    material = original(material)
    if isinstance(material, Blend | ShaderMaterial):
        return _blended_optics(material)
    index = _constant(material, "ior")
    return Optics(
        transmits=True,
        is_thin=is_thin(material),
        fills_solids=not (is_thin(material) or math.isnan(index) or is_relative(material)),
        ior=index,
        makes_smooth_panes=makes_smooth_panes(material),
        sheet_alpha=_sheet_alpha(material),
        is_ggx=getattr(material, "distribution", "ggx") != "beckmann",
    )


def is_relative(material: Material) -> bool:
    return bool(getattr(material, "relative", False))


def is_sharp(material: Material) -> bool:
    """Whether it can cast caustics."""
    if not material.blocks_light():
        return False
    roughness = min(each.least_roughness() for each in material.parts())
    return has_delta_lobe(material) or roughness**2 <= _WIDEST_SHARP_LOBE


def has_delta_lobe(material: Material) -> bool:
    return any(map(_has_own_delta_lobe, _plain_parts(material)))


def makes_smooth_panes(material: Material) -> bool:
    material = original(material)
    needs = needs_of(material)
    if not needs.transmits or isinstance(material, Blend | ShaderMaterial):
        return False
    if is_thin(material) or is_bumpy(material):
        return False
    return BOUNDARIES not in needs.flags or _is_polished(material)


def _plain_parts(material: Material) -> list[Material]:
    return [each for part in material.parts() for each in stand_ins(part)]


def _blended_optics(blend: Material) -> Optics:
    """It fills a solid if all of its glasses do, and agree on their index."""
    glasses = [optics for each in _plain_parts(blend) if (optics := optics_of(each)).transmits]
    indices = {each.ior for each in glasses}
    return Optics(
        transmits=True,
        is_thin=any(each.is_thin for each in glasses),
        fills_solids=len(indices) == 1 and all(each.fills_solids for each in glasses),
        ior=indices.pop() if len(indices) == 1 else math.nan,
    )


def _has_own_delta_lobe(material: Material) -> bool:
    if DELTA not in recipe_needs(material).flags:
        return False
    if isinstance(material, Plastic | CoatedMetal):
        return material.least_roughness() == 0
    # These have the code for one, but use it only where they bend no light.
    if isinstance(material, _ROUGH_GLASSES):
        return not (is_thin(material) or _always_bends(material))
    return True


def _sheet_alpha(material: Material) -> float:
    if not isinstance(material, _ROUGH_GLASSES):
        return 0.0
    if is_bumpy(material) or _is_polished(material) or getattr(material, "anisotropy", 0) != 0:
        return 0.0
    has_index = not math.isnan(_constant(material, "ior"))
    scatters = has_index if is_thin(material) else _always_bends(material)
    alpha = _constant(material, "roughness") ** 2
    return max(alpha, NARROWEST_LOBE) if scatters and alpha <= _WIDEST_SHARP_LOBE else 0.0


def _is_polished(material: Material) -> bool:
    width = _constant(material, "roughness") ** 2
    return isinstance(material, Principled) and width <= NARROWEST_LOBE


def _always_bends(material: Material) -> bool:
    return abs(_constant(material, "ior") - 1) >= NEARLY_MATCHED


def is_thin(material: Material) -> bool:
    return bool(getattr(material, "thin_walled", False))


def _constant(material: Material, name: str) -> float:
    """The input's value, or NaN if it is a texture or the material has none of that name."""
    value = getattr(material, name, None)
    return math.nan if value is None or isinstance(value, Texture | tuple) else float(value)
