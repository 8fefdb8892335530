"""FBX's Lambert and Phong materials, and the physical ones that Maya and 3ds Max add to them."""

import math
from typing import Any, NamedTuple

import numpy as np

from sunlit.formats.assimp import Finish
from sunlit.formats.fbx.objects import Object
from sunlit.formats.fbx.textures import Map, Textures
from sunlit.formats.image_kinds import matte, relief
from sunlit.formats.models import phong_gloss, product
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.textures import Channel, Ramp, Texture

_BLACK = 0.0, 0.0, 0.0
_GREY = 0.8, 0.8, 0.8


class _Physical(NamedTuple):
    """A shader's names for its inputs. Of each, the first is the constant and the last the map."""

    prefix: str
    color: str
    metallic: str
    roughness: str
    emission: str
    glow: str
    normals: str
    opacity: str
    transmission: str = "-"


_SHADERS = (
    _Physical(  # Standard Surface, Arnold's included.
        "Maya|", "baseColor", "metalness", "specularRoughness", "emissionColor", "emission",
        "normalCamera", "opacity", "transmission",
    ),
    _Physical(  # Stingray PBS.
        "Maya|", "base_color TEX_color_map", "metallic TEX_metallic_map",
        "roughness TEX_roughness_map", "emissive TEX_emissive_map", "emissive_intensity",
        "TEX_normal_map", "opacity",
    ),
    _Physical(  # Physical Material.
        "3dsMax|Parameters|", "base_color base_color_map", "metalness metalness_map",
        "roughness roughness_map", "emit_color emit_color_map", "emission", "bump_map",
        "cutout_map", "transparency transparency_map",
    ),
    _Physical(  # PBR Material.
        "3dsMax|main|", "basecolor base_color_map", "metalness metalness_map",
        "roughness glossiness glossiness_map roughness_map", "emit_color emit_color_map", "-",
        "norm_map", "opacity_map",
    ),
)  # fmt: skip


class MaterialReader:
    """A map replaces its constant. `uv_set` names the UVs of the first map that was read."""

    def __init__(self, source: Object, textures: Textures, is_from_blender: bool) -> None:
        self.uv_set = ""
        self._source = source
        self._textures = textures
        self._is_from_blender = is_from_blender
        self._maps = {
            key: each for key, each in reversed(source.inputs) if each.kind.endswith("Texture")
        }

    def finish(self) -> Finish:
        for shader in _SHADERS:
            if shader.prefix + shader.color.split()[0] in self._source.own:
                return self._physical(shader)
        return self._classic()

    def _classic(self) -> Finish:
        source = self._source
        color = self._color(["DiffuseColor"], _GREY, self._fraction("DiffuseFactor", 1))
        shared = {"name": source.name, "opacity": self._opacity()}
        shared |= self._relief(["NormalMap", "Bump"], source.number("BumpFactor", 1))
        radiance = self._radiance(["EmissiveColor"], source.number("EmissiveFactor", 1))
        return Finish(color, shared, self._gloss(), radiance)

    def _gloss(self) -> dict[str, Any] | None:
        source = self._source
        exponent = source.number("ShininessExponent", source.number("Shininess", 20))
        if self._is_from_blender:  # It stores its Principled BSDF under Phong's names.
            roughness = 1 - math.sqrt(min(max(exponent, 0), 100)) / 10
            return {
                "roughness": self._data(["ShininessExponent", "Shininess"]) or roughness,
                "metallic": self._number(["ReflectionFactor"], 0),
                "specular": min(4 * self._fraction("SpecularFactor", 0.25), 1),
            }
        if source.record.value("ShadingModel", "").lower() == "lambert":
            return None
        highlight = self._color(["SpecularColor"], _BLACK, self._fraction("SpecularFactor", 1))
        return phong_gloss(highlight, exponent)

    def _opacity(self) -> Any:
        """Writers disagree on what transparency means, but most add an "Opacity" too."""
        if cutout := self._matte(["TransparentColor", "TransparencyFactor"]):
            return cutout
        if "Opacity" in self._source.own:
            return self._fraction("Opacity", 1)
        tint = np.mean(self._source.numbers("TransparentColor", _BLACK)).clip(0, 1)
        return 1 - self._fraction("TransparencyFactor", 0) * tint or 1

    def _physical(self, shader: _Physical) -> Finish:
        def keys(names: str) -> list[str]:
            return [shader.prefix + name for name in names.split()]

        source = self._source
        color = self._color(keys(shader.color), _GREY, 1)
        roughness = self._number(keys(shader.roughness), 0.5)
        if any(source.number(key, 0) == 1 for key in keys("roughness_inv useGlossiness")):
            roughness = Ramp(roughness, 1, 0) if isinstance(roughness, Texture) else 1 - roughness
        gloss = {
            "metallic": self._number(keys(shader.metallic), 0),
            "roughness": roughness,
            "transmission": self._number(keys(shader.transmission), 0),
        }
        opacity = self._matte(keys(shader.opacity)) or self._number(keys(shader.opacity), 1)
        shared = {"name": source.name, "opacity": opacity} | self._relief(keys(shader.normals), 1)
        radiance = self._radiance(keys(shader.emission), source.number(keys(shader.glow)[0], 1))
        return Finish(color, shared, gloss, radiance)

    def _radiance(self, keys: list[str], strength: float) -> Any:
        """Without its mask, the whole mesh would glow."""
        if any(key in self._maps for key in keys) and not self._map(keys):
            return _BLACK
        return self._color(keys, _BLACK, max(strength, 0), MAX_RADIANCE) if strength else _BLACK

    def _relief(self, keys: list[str], strength: float) -> dict[str, Any]:
        if not (found := self._map(keys)):
            return {}
        return relief(found.image, found.texture("linear"), min(max(strength, -1e3), 1e3) or 1)

    def _matte(self, keys: list[str]) -> Texture | None:
        if not (found := self._map(keys)):
            return None
        color = self._map(["DiffuseColor"])
        is_color_too = color is not None and color.image == found.image
        return matte(found.image, found.texture("linear"), is_color_too)

    def _color(
        self, keys: list[str], default: tuple[float, ...], factor: float, high: float = 1
    ) -> Any:
        if found := self._map(keys):
            return product(min(factor, high), found.texture("auto"))
        color = np.multiply(self._source.numbers(keys[0], default), factor)
        return tuple(color.clip(0, high).tolist())

    def _number(self, keys: list[str], default: float) -> Any:
        stated = next((key for key in keys if self._source.properties.get(key)), keys[0])
        return self._data(keys) or self._fraction(stated, default)

    def _data(self, keys: list[str]) -> Texture | None:
        return Channel(found.texture("linear"), "r") if (found := self._map(keys)) else None

    def _fraction(self, key: str, default: float) -> float:
        return min(max(self._source.number(key, default), 0), 1)

    def _map(self, keys: list[str]) -> Map | None:
        linked = next(filter(None, map(self._maps.get, keys)), None)
        found = self._textures.find(linked) if linked else None
        if found and not self.uv_set:
            self.uv_set = found.settings.text("UVSet")
        return found
