"""glTF's materials and their extensions, as `Principled` or `Unlit`."""

import functools
import math
from dataclasses import dataclass
from typing import Any

from sunlit.files.sources import blaming
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.storage import Storage
from sunlit.formats.gltf.textures import Images, Slots
from sunlit.formats.models import product
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Material, Principled, Unlit
from sunlit.scene.textures import Channel, Ramp, Texture, VertexColor

_DEFAULT_IOR = 1.5
_DEFAULT_REFLECTANCE = ((_DEFAULT_IOR - 1) / (_DEFAULT_IOR + 1)) ** 2
_RANGES = Principled.ranges()
_VERTEX_COLOR = VertexColor()


@dataclass(frozen=True)
class Surface:
    """A material, its glow, and what they need of a mesh."""

    material: Material
    light: AreaLight | None
    second_uv_set: int | None
    has_normal_map: bool


class Materials:
    def __init__(self, storage: Storage) -> None:
        images = Images(storage)
        self._surface = functools.cache(
            lambda entry, is_painted: _Reader(entry, Slots(images)).surface(is_painted)
        )

    def of(self, primitive: Entry) -> Surface:
        is_painted = "COLOR_0" in primitive.child("attributes")
        return self._surface(primitive.optional_target("material", "materials"), is_painted)


class _Reader:
    """Factors outside their range are clamped, as viewers do."""

    def __init__(self, entry: Entry, slots: Slots) -> None:
        self._entry = entry
        self._slots = slots
        self._core = entry.child("pbrMetallicRoughness")
        self._glossy = self._extension("pbrSpecularGlossiness")

    def surface(self, is_painted: bool) -> Surface:
        entry = self._entry
        is_two_sided = entry.flag("doubleSided")
        color, alpha = self._base(is_painted)
        shared = {
            "opacity": self._opacity(alpha),
            "one_sided": not is_two_sided,
            "name": entry.name or entry.place,
        }
        if "KHR_materials_unlit" in entry.child("extensions"):
            return Surface(Unlit(color, **shared), None, self._slots.second_uv_set, False)
        inputs = self._specular_glossiness() if self._glossy else self._metallic_roughness()
        inputs |= self._glass() | self._layers()
        inputs |= self._normal_map("normal", entry.child("normalTexture"))
        radiance = self._radiance()
        with blaming(entry):
            material = Principled(color, **inputs, **shared)
            light = None if radiance == (0, 0, 0) else AreaLight(radiance, two_sided=is_two_sided)
        has_normal_map = bool(material.normal_map or material.clearcoat_normal_map)
        return Surface(material, light, self._slots.second_uv_set, has_normal_map)

    def _base(self, is_painted: bool) -> tuple[Any, Any]:
        """The colour, and alpha."""
        owner, name = (self._glossy, "diffuse") if self._glossy else (self._core, "baseColor")
        factor = _clamped(owner.numbers(f"{name}Factor", (1, 1, 1, 1)))
        color = factor[:3]
        alpha = factor[3]
        image = self._slots.read(owner.child(f"{name}Texture"), "srgb")
        for layer in filter(None, [image, _VERTEX_COLOR if is_painted else None]):
            color = product(color, layer)
            alpha = product(alpha, Channel(layer, "a"))
        return color, alpha

    def _opacity(self, alpha: Any) -> Any:
        cutoff = min(max(self._entry.number("alphaCutoff", 0.5), 0), 2)
        if isinstance(alpha, Texture):
            masked: Any = Ramp(alpha, stops=((cutoff, 0), (cutoff, 1)))
        else:
            masked = float(alpha >= cutoff)
        modes = {"OPAQUE": 1.0, "BLEND": alpha, "MASK": masked}
        return self._entry.choice("alphaMode", modes, "OPAQUE")

    def _metallic_roughness(self) -> dict[str, Any]:
        core = self._core
        specular = self._extension("specular")
        packed = self._slots.read(core.child("metallicRoughnessTexture"), "linear")
        low, high, _ = _RANGES["ior"]
        ior = self._extension("ior").number("ior", _DEFAULT_IOR) or high  # 0 stands for infinity.
        return {
            "metallic": product(_fraction(core, "metallicFactor", 1), _channel(packed, "b")),
            "roughness": product(_fraction(core, "roughnessFactor", 1), _channel(packed, "g")),
            "ior": min(max(ior, low), high),
            "specular": self._number(specular, "specular", 1, "a"),
            "specular_color": self._color(
                specular, "specularColor", 1, _RANGES["specular_color"].high
            ),
        }

    def _specular_glossiness(self) -> dict[str, Any]:
        """A non-metal whose head-on reflectance is the specular colour."""
        packed = self._slots.read(self._glossy.child("specularGlossinessTexture"), "srgb")
        specular = _clamped(self._glossy.numbers("specularFactor", (1, 1, 1)))
        gloss = _fraction(self._glossy, "glossinessFactor", 1)
        return {
            "specular_color": product([each / _DEFAULT_REFLECTANCE for each in specular], packed),
            "roughness": Ramp(Channel(packed, "a"), 1, 1 - gloss) if packed else 1 - gloss,
        }

    def _glass(self) -> dict[str, Any]:
        volume = self._extension("volume")
        inputs = {
            "transmission": self._number(self._extension("transmission"), "transmission", 0, "r"),
            "thin_walled": volume.number("thicknessFactor", 0) <= 0,
        }
        distance = volume.number("attenuationDistance", 0)
        if not inputs["thin_walled"]:
            inputs["attenuation_color"] = _clamped(volume.numbers("attenuationColor", (1, 1, 1)))
            inputs["attenuation_distance"] = distance if distance > 0 else math.inf
        return inputs

    def _layers(self) -> dict[str, Any]:
        coat = self._extension("clearcoat")
        return {
            "sheen_color": self._color(self._extension("sheen"), "sheenColor", 0),
            "clearcoat": self._number(coat, "clearcoat", 0, "r"),
            "clearcoat_roughness": self._number(coat, "clearcoatRoughness", 0, "g"),
            **self._normal_map("clearcoat_normal", coat.child("clearcoatNormalTexture")),
        }

    def _normal_map(self, name: str, slot: Entry) -> dict[str, Any]:
        texture = self._slots.read(slot, "linear")
        return {f"{name}_map": texture, f"{name}_strength": slot.number("scale", 1)}

    def _radiance(self) -> Any:
        strength = self._extension("emissive_strength").number("emissiveStrength", 1)
        factor = self._entry.numbers("emissiveFactor", (0, 0, 0))
        radiance = _clamped(tuple(strength * each for each in factor), MAX_RADIANCE)
        slot = self._entry.child("emissiveTexture")
        texture = self._slots.read(slot, "srgb") if any(radiance) else None
        # The factor of a texture is usually white: without its mask, the whole mesh would glow.
        return (0, 0, 0) if slot and texture is None else product(radiance, texture)

    def _number(self, owner: Entry, name: str, default: float, channel: str) -> Any:
        texture = self._slots.read(owner.child(f"{name}Texture"), "linear")
        return product(_fraction(owner, f"{name}Factor", default), _channel(texture, channel))

    def _color(self, owner: Entry, name: str, default: float, high: float = 1) -> Any:
        factor = _clamped(owner.numbers(f"{name}Factor", (default,) * 3), high)
        return product(factor, self._slots.read(owner.child(f"{name}Texture"), "srgb"))

    def _extension(self, name: str) -> Entry:
        return self._entry.extension(f"KHR_materials_{name}")


def _channel(texture: Texture | None, name: str) -> Texture | None:
    return texture and Channel(texture, name)


def _fraction(owner: Entry, key: str, default: float) -> float:
    return _clamped((owner.number(key, default),))[0]


def _clamped(values: tuple[float, ...], high: float = 1) -> tuple[float, ...]:
    return tuple(min(max(value, 0), high) for value in values)
