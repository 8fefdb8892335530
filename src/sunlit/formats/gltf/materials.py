"""glTF's materials and their extensions, as `Principled` or `Unlit`."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from sunlit.files.sources import blaming
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.storage import Storage
from sunlit.formats.gltf.textures import Images, Slots
from sunlit.formats.models import product
from sunlit.formats.texture_arithmetic import add, at_most
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Material, Principled, Unlit
from sunlit.scene.textures import Channel, Ramp, Texture, VertexColor

_ALPHA_MODES = {name: name for name in ("OPAQUE", "BLEND", "MASK")}
_DEFAULT_IOR = 1.5
_RANGES = Principled.ranges()
_VERTEX_COLOR = VertexColor()


class Surface(NamedTuple):
    """A material, its glow, and what they need of a mesh."""

    material: Material
    light: AreaLight | None
    uv_sets: tuple[int, ...]
    needs_tangents: bool
    is_two_sided: bool  # Then its sides look alike.


class Materials:
    def __init__(self, storage: Storage) -> None:
        self._images = Images(storage)
        self._surfaces: dict[tuple[Entry, bool], Surface] = {}

    def of(self, primitive: Entry, is_painted: bool) -> Surface:
        key = primitive.optional_target("material", "materials"), is_painted
        if key not in self._surfaces:
            self._surfaces[key] = self._read(*key)
        return self._surfaces[key]

    def forget(self) -> None:
        """Read them again when they are next asked for, as an animation has changed them."""
        self._surfaces.clear()

    def of_strands(self, primitive: Entry, is_painted: bool) -> Surface:
        """For points and lines, which have no back and cannot give light."""
        surface = self.of(primitive, is_painted)
        material = surface.material
        if "material" not in primitive:  # The default, a rough metal, would dull their colours.
            material = Diffuse(_VERTEX_COLOR) if is_painted else Diffuse()
        elif surface.light and isinstance(material, Principled):
            color = at_most(add(material.base_color, surface.light.radiance), 1)
            material = Unlit(color, opacity=material.opacity, name=material.name)
        material = replace(material, one_sided=False)
        return Surface(material, None, surface.uv_sets, False, True)

    def _read(self, entry: Entry, is_painted: bool) -> Surface:
        slots = Slots(self._images)
        surface = _Reader(entry, slots).surface(is_painted)
        if len(slots.asked) > 1 and 0 not in slots.asked:
            slots = Slots(self._images, first_uv_set=min(slots.asked))
            surface = _Reader(entry, slots).surface(is_painted)
        if len(slots.asked) > 2:
            stand_in = surface.uv_sets[1]
            entry.warn(f"a material can use two UV sets; set {stand_in} stands in for any further")
        return surface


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
        shared = {"opacity": self._opacity(alpha), "name": entry.name or entry.place}
        extensions = entry.child("extensions")
        if "KHR_materials_unlit" in extensions:
            unlit = Unlit(color, one_sided=not is_two_sided, **shared)
            return Surface(unlit, None, self._slots.uv_sets, False, is_two_sided)
        inputs = self._specular_glossiness() if self._glossy else self._metallic_roughness()
        inputs["thin_walled"] = True
        if extensions:
            inputs |= self._glass() | self._film() | self._sheen() | self._coat()
            inputs |= self._diffuse_transmission() | self._grain()
        inputs |= self._normal_map("normal", entry, "normalTexture")
        radiance = self._radiance()
        is_volume = not inputs["thin_walled"]
        shows_back = is_two_sided or is_volume
        with blaming(entry):
            material = Principled(color, one_sided=not shows_back, **inputs, **shared)
        light = None
        if radiance != (0, 0, 0):
            light = AreaLight(radiance, two_sided=shows_back, coat=material.clearcoat)
        needs_tangents = bool(
            material.normal_map or material.clearcoat_normal_map or material.anisotropy
        )
        is_two_sided = is_two_sided and not is_volume
        return Surface(material, light, self._slots.uv_sets, needs_tangents, is_two_sided)

    def _base(self, is_painted: bool) -> tuple[Any, Any]:
        """The colour, and alpha."""
        owner, name = (self._glossy, "diffuse") if self._glossy else (self._core, "baseColor")
        factor = _clamped(owner.numbers(f"{name}Factor", (1, 1, 1, 1)))
        color = factor[:3]
        alpha = factor[3]
        image = self._slots.read(owner, f"{name}Texture", "srgb")
        for layer in filter(None, [image, _VERTEX_COLOR if is_painted else None]):
            color = product(color, layer)
            alpha = product(alpha, Channel(layer, "a"))
        return color, alpha

    def _opacity(self, alpha: Any) -> Any:
        mode = self._entry.choice("alphaMode", _ALPHA_MODES, "OPAQUE")
        if mode != "MASK":
            return alpha if mode == "BLEND" else 1.0
        cutoff = min(max(self._entry.number("alphaCutoff", 0.5), 0), 2)
        if isinstance(alpha, Texture):
            return Ramp(alpha, stops=((cutoff, 0), (cutoff, 1)))
        return float(alpha >= cutoff)

    def _metallic_roughness(self) -> dict[str, Any]:
        core = self._core
        packed = self._slots.read(core, "metallicRoughnessTexture", "linear")
        return {
            "metallic": _scaled(_fraction(core, "metallicFactor", 1), packed, "b"),
            "roughness": _scaled(_fraction(core, "roughnessFactor", 1), packed, "g"),
            **self._reflectance(),
        }

    def _reflectance(self) -> dict[str, Any]:
        """Past the largest `ior` that refracts, the specular colour makes up the reflectance."""
        specular = self._extension("specular")
        ior = max(self._extension("ior").number("ior", _DEFAULT_IOR) or math.inf, 1)
        if not specular and ior == _DEFAULT_IOR:
            return {}
        kept = min(ior, _RANGES["ior"].high)
        gain = _head_on(ior) / _head_on(kept) if ior > kept else 1
        factor = tuple(gain * each for each in specular.numbers("specularColorFactor", (1, 1, 1)))
        inputs = {"ior": kept, "specular": self._number(specular, "specular", 1, "a")}
        tint = self._slots.read(specular, "specularColorTexture", "srgb")
        color = product(_clamped(factor, _RANGES["specular_color"].high), tint)
        return inputs | {"specular_color": color}

    def _specular_glossiness(self) -> dict[str, Any]:
        """A non-metal whose head-on reflectance is the specular colour."""
        packed = self._slots.read(self._glossy, "specularGlossinessTexture", "srgb")
        specular = _clamped(self._glossy.numbers("specularFactor", (1, 1, 1)))
        gloss = _fraction(self._glossy, "glossinessFactor", 1)
        return {
            "specular_color": product([each / _head_on(_DEFAULT_IOR) for each in specular], packed),
            "roughness": Ramp(Channel(packed, "a"), 1, 1 - gloss) if packed else 1 - gloss,
        }

    def _glass(self) -> dict[str, Any]:
        volume = self._extension("volume")
        inputs: dict[str, Any] = {"thin_walled": volume.number("thicknessFactor", 0) <= 0}
        if transmission := self._extension("transmission"):
            inputs["transmission"] = self._number(transmission, "transmission", 0, "r")
        if not inputs["thin_walled"]:
            distance = volume.number("attenuationDistance", 0)
            inputs["attenuation_color"] = _clamped(volume.numbers("attenuationColor", (1, 1, 1)))
            inputs["attenuation_distance"] = distance if distance > 0 else math.inf
        return inputs

    def _diffuse_transmission(self) -> dict[str, Any]:
        sheet = self._extension("diffuse_transmission")
        if sheet.number("diffuseTransmissionFactor", 0) <= 0:
            return {}
        factor = _clamped(sheet.numbers("diffuseTransmissionColorFactor", (1, 1, 1)))
        tint = self._slots.read(sheet, "diffuseTransmissionColorTexture", "srgb")
        return {
            "diffuse_transmission": self._number(sheet, "diffuseTransmission", 0, "a"),
            "diffuse_transmission_color": product(factor, tint),
        }

    def _grain(self) -> dict[str, Any]:
        grain = self._extension("anisotropy")
        if not (strength := _fraction(grain, "anisotropyStrength", 0)):
            return {}
        texture = self._slots.read(grain, "anisotropyTexture", "linear")
        return {
            "anisotropy": _scaled(strength, texture, "b"),
            "anisotropy_rotation": math.degrees(grain.number("anisotropyRotation", 0) % math.tau),
            "anisotropy_map": texture,
        }

    def _sheen(self) -> dict[str, Any]:
        if not (sheen := self._extension("sheen")):
            return {}
        if not any(factor := _clamped(sheen.numbers("sheenColorFactor", (0, 0, 0)))):
            return {}
        return {
            "sheen_color": product(factor, self._slots.read(sheen, "sheenColorTexture", "srgb")),
            "sheen_roughness": self._number(sheen, "sheenRoughness", 0, "a"),
        }

    def _film(self) -> dict[str, Any]:
        film = self._extension("iridescence")
        if film.number("iridescenceFactor", 0) <= 0:
            return {}
        low, high, _ = _RANGES["iridescence_ior"]
        limits = (
            film.number("iridescenceThicknessMinimum", 100),
            film.number("iridescenceThicknessMaximum", 400),
        )
        least, most = _clamped(limits, _RANGES["iridescence_thickness"].high)
        texture = self._slots.read(film, "iridescenceThicknessTexture", "linear")
        return {
            "iridescence": self._number(film, "iridescence", 0, "r"),
            "iridescence_ior": min(max(film.number("iridescenceIor", 1.3), low), high),
            "iridescence_thickness": Ramp(Channel(texture, "g"), least, most) if texture else most,
        }

    def _coat(self) -> dict[str, Any]:
        if not (coat := self._extension("clearcoat")):
            return {}
        return {
            "clearcoat": self._number(coat, "clearcoat", 0, "r"),
            "clearcoat_roughness": self._number(coat, "clearcoatRoughness", 0, "g"),
            **self._normal_map("clearcoat_normal", coat, "clearcoatNormalTexture"),
        }

    def _normal_map(self, name: str, owner: Entry, key: str) -> dict[str, Any]:
        if key not in owner:
            return {}
        texture = self._slots.read(owner, key, "linear")
        return {f"{name}_map": texture, f"{name}_strength": owner.child(key).number("scale", 1)}

    def _radiance(self) -> Any:
        entry = self._entry
        if not any(factor := entry.numbers("emissiveFactor", (0, 0, 0))):
            return (0, 0, 0)
        strength = self._extension("emissive_strength").number("emissiveStrength", 1)
        radiance = _clamped(tuple(strength * each for each in factor), MAX_RADIANCE)
        texture = self._slots.read(entry, "emissiveTexture", "srgb") if any(radiance) else None
        # The factor of a texture is usually white: without its mask, the whole mesh would glow.
        is_lost = entry.child("emissiveTexture") and texture is None
        return (0, 0, 0) if is_lost else product(radiance, texture)

    def _number(self, owner: Entry, name: str, default: float, channel: str) -> Any:
        texture = self._slots.read(owner, f"{name}Texture", "linear")
        return _scaled(_fraction(owner, f"{name}Factor", default), texture, channel)

    def _extension(self, name: str) -> Entry:
        return self._entry.extension(f"KHR_materials_{name}")


def _head_on(ior: float) -> float:
    return (1 - 2 / (ior + 1)) ** 2


def _scaled(factor: float, texture: Texture | None, channel: str) -> Any:
    return factor if texture is None else product(factor, Channel(texture, channel))


def _fraction(owner: Entry, key: str, default: float) -> float:
    return min(max(owner.number(key, default), 0), 1)


def _clamped(values: tuple[float, ...], high: float = 1) -> tuple[float, ...]:
    return tuple([min(max(value, 0), high) for value in values])
