"""What MTL's Phong terms and PBR keys become."""

import math
from typing import Any

from sunlit.formats.models import product
from sunlit.formats.obj.mtl import Definition
from sunlit.formats.obj.texture_maps import TextureMaps
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Material, Principled
from sunlit.scene.textures import Texture, VertexColor

_PBR_KEYS = "pr", "pm", "ps", "pc", "map_pr", "map_pm", "map_ps", "map_pc"
_REFRACTING = (6, 7)
_SEE_THROUGH = 4  # Values of `illum`.
_MAX_EXPONENT = 1000
_MAX_IOR = Principled.ranges()["ior"].high
_PLASTIC_KS = 0.5  # What Blender writes for a reflectance of 4%.
_VERTEX_COLOR = VertexColor()


def convert(
    source: Definition, maps: TextureMaps, name: str, is_painted: bool
) -> tuple[Material, AreaLight | None]:
    """A material, and its glow. A map replaces its constant, which exporters leave at any value."""
    color = maps.color(source, "map_kd") or product(
        source.color("kd", 1 if is_painted else 0.8), _VERTEX_COLOR if is_painted else None
    )
    normal_map, strength = maps.normals(source)
    opacity = maps.number(source, "map_d") or _dissolve(source)
    shared: dict[str, Any] = {
        "normal_map": normal_map,
        "normal_strength": strength,
        "opacity": opacity,
        "name": name,
    }
    height_map, height = maps.heights(source)
    if height_map:
        shared |= {"height_map": height_map, "height_scale": height, "height_in_uvs": True}
    inputs = _glass(source, opacity) or _opaque(source, maps, color)
    material = Principled(**(shared | inputs)) if inputs else Diffuse(color, **shared)
    return material, _light(source, maps)


def _dissolve(source: Definition) -> float:
    if "d" in source:
        return source.number("d", 1)
    return 1 - source.number("tr", 0) or 1  # Some exporters write `Tr 1` and mean `d 1`.


def _glass(source: Definition, opacity: float | Texture) -> dict[str, Any] | None:
    model = source.number("illum", 2, high=10)
    if isinstance(opacity, Texture):
        return None
    # Maya gives `illum 4` to every material, and so that alone says nothing.
    if not (model in _REFRACTING or (model == _SEE_THROUGH and opacity < 1)):
        return None
    return {
        "base_color": _hue(source.color("tf", 1)),  # Exporters disagree on what its level means.
        "transmission": 1 if model in _REFRACTING else 1 - opacity,
        "thin_walled": model == _SEE_THROUGH,
        "roughness": source.number("pr", 0) if "pr" in source else _roughness(source, 0),
        "ior": _ior(source),
        "opacity": 1,
    }


def _opaque(source: Definition, maps: TextureMaps, color: Any) -> dict[str, Any] | None:
    """The inputs of `Principled`, or `None` for a surface with no highlight."""
    is_pbr = any(key in source for key in _PBR_KEYS)
    highlight = source.color("ks", _PLASTIC_KS if is_pbr else 0)
    level = max(highlight)
    level_map = maps.number(source, "map_ks")
    if not is_pbr and (not (level or level_map) or source.number("illum", 2, high=10) < 2):
        return None

    def number(key: str, default: float) -> Any:
        return maps.number(source, f"map_{key}") or source.number(key, default)

    inputs = {
        "base_color": color,
        "metallic": number("pm", 0),
        "roughness": number("pr", _roughness(source, 0.5)),
        "ior": _ior(source),
        "specular": level_map or min(level / _PLASTIC_KS, 1),
        "specular_color": _hue(highlight),
        "sheen_color": number("ps", 0),
        "clearcoat": number("pc", 0),
        "clearcoat_roughness": number("pcr", 0),
    }
    is_dark = not isinstance(color, Texture) and max(color) < 0.1 * level
    if is_dark and level > _PLASTIC_KS and not is_pbr:
        inputs |= {"base_color": highlight, "metallic": 1}
    return inputs


def _light(source: Definition, maps: TextureMaps) -> AreaLight | None:
    radiance = source.color("ke", 0, MAX_RADIANCE)
    if "map_ke" not in source:
        return AreaLight(radiance) if any(radiance) else None
    # Without its mask, the whole mesh would glow.
    texture = maps.color(source, "map_ke")
    return AreaLight(product(radiance if any(radiance) else 1, texture)) if texture else None


def _roughness(source: Definition, default: float) -> float:
    """The inverse of Blender's export, which most files come from."""
    if "ns" not in source:
        return default
    return 1 - math.sqrt(source.number("ns", 0, _MAX_EXPONENT) / _MAX_EXPONENT)


def _ior(source: Definition) -> float:
    """Exporters write 0 or 1 where they have no value."""
    ior = source.number("ni", 0, _MAX_IOR)
    return ior if ior > 1 else 1.5


def _hue(color: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(each / max(color) for each in color) if any(color) else (1, 1, 1)
