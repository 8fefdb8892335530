"""Colours and spectra that are the same everywhere, as RGB."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.files.sources import Location, blaming, reading
from sunlit.formats.mitsuba.nodes import NUMBER, Builders, Node
from sunlit.formats.mitsuba.transforms import read_xyz
from sunlit.formats.texture_arithmetic import multiply
from sunlit.formats.xml.elements import Element
from sunlit.formats.xml.values import STRING, TRIPLE, Kind, Numbers, Written, create
from sunlit.scene import spectra
from sunlit.scene.color import decode_srgb
from sunlit.scene.indices import METALS

MAX_SPECTRUM_BYTES = 1 << 20

_HEXADECIMAL = re.compile(r"\s*#([0-9a-fA-F]{6})\s*")
_BUNDLED = re.compile(r"data/ior/(.+)\.(eta|k)\.spd")  # These come with Mitsuba itself.
_SPECTRUM_SUFFIXES = ".spd", ".txt"


def _list(text: str) -> Numbers:
    return tuple(map(NUMBER.parse, text.replace(",", " ").split()))


def _color(text: str) -> Numbers:
    if match := _HEXADECIMAL.fullmatch(text):
        return tuple(byte / 255 for byte in bytes.fromhex(match[1]))
    return TRIPLE.parse(" ".join(map(str, _list(text))))


def _pairs(text: str) -> tuple[Numbers, Numbers]:
    numbers = _list(text.replace(":", " "))
    if len(numbers) != 2 * text.count(":"):
        raise ValueError(text)
    return numbers[::2], numbers[1::2]


NUMBERS = Kind("numbers", _list)
_COLOR = Kind("one or three finite numbers", _color)
_PAIRS = Kind("pairs such as 400:0.5, 700:0.2", _pairs)
_KELVIN = Kind("a temperature, such as 5000K", lambda text: NUMBER.parse(text.strip().rstrip("Kk")))


def constant_color(node: Node, name: str, default: float | Numbers) -> Numbers:
    """An input that may not vary over a surface."""
    builders = EMISSION_SPECTRA if _is_light(node, name) else SPECTRA
    written = read_color(node, name) or node.child("texture", builders, name)
    return tuple(np.broadcast_to(default if written is None else written.value, 3).tolist())


def read_color(node: Node, name: str, *, is_bounded: bool = True) -> Written[Any] | None:
    """A property such as `<rgb>` or `<spectrum>`, as one number or three."""
    if (element := node.take(name)) is None:
        return None
    if element.tag in ("float", "integer"):
        return _attribute(element, "value", NUMBER)
    if element.tag == "rgb":
        return _attribute(element, "value", _COLOR)
    if element.tag == "vector":
        return read_xyz(element, 0, "name")
    if element.tag == "srgb":
        written = _attribute(element, "value", _COLOR)
        encoded = np.clip(written.value, -1e6, 1e6)  # The curve must not overflow.
        return written.meaning(tuple(decode_srgb(encoded).tolist()))
    if element.tag == "blackbody":
        kelvin = _attribute(element, "temperature", _KELVIN)
        scale = NUMBER.read("scale", element.attributes.get("scale", "1"), element.location)
        radiance = create(element.location, spectra.planck, kelvin=kelvin.value)
        return kelvin.meaning(
            multiply(spectra.emission_rgb(spectra.VISIBLE, radiance), scale.value)
        )
    if element.tag != "spectrum":
        raise element.location.error(f"{element} must be a number, a colour or a texture")
    if _is_light(node, name) or node.is_legacy:  # 0.6 does not put a reflectance under D65.
        return _spectrum(node, element, spectra.emission_rgb)
    return _spectrum(node, element, partial(spectra.reflectance_rgb, bounded=is_bounded))


def _is_light(node: Node, name: str) -> bool:
    return node.tag == "emitter" and name != "albedo"  # That of the ground under a sky.


def _spectrum(node: Node, element: Element, to_rgb: Callable[..., Numbers]) -> Written[Any]:
    if ("value" in element.attributes) == ("filename" in element.attributes):
        raise element.location.error(f'{element} needs either "value" or "filename"')
    if "filename" in element.attributes:
        name = _attribute(element, "filename", STRING)
        if (match := _BUNDLED.fullmatch(name.value)) and match[1] in METALS:
            element.location.warn(f"{element} is taken from Sunlit's own table of metals")
            return name.meaning(METALS[match[1]][match[2] == "k"])
        samples = name.meaning(node.read_file(name, _SPECTRUM_SUFFIXES, _read_samples))
    elif ":" in element.attributes["value"]:
        samples = _attribute(element, "value", _PAIRS)
    else:
        written = _attribute(element, "value", _COLOR)
        # A flat spectrum of light is pink beside D65, though 0.6 takes it for white.
        is_light = _is_light(node, element.attributes["name"])
        white = spectra.ILLUMINANTS["E"] if is_light and not node.is_legacy else 1
        return written.meaning(multiply(written.value, white))
    wavelengths, values = samples.value
    with blaming(f"{element.location}: {element}"):
        return samples.meaning(to_rgb(wavelengths, values))


def _attribute(element: Element, attribute: str, kind: Kind[Any]) -> Written[Any]:
    return kind.read(element.attribute("name"), element.attribute(attribute), element.location)


def _read_samples(path: Path) -> tuple[Numbers, Numbers]:
    """A wavelength and a value on each line."""
    with reading(path, MAX_SPECTRUM_BYTES) as file:
        lines = file.read().decode("utf-8-sig", "replace").splitlines()
    rows: list[float] = []
    for number, line in enumerate(lines, 1):
        row = NUMBERS.read("a sample", line.partition("#")[0], Location(path, number))
        if len(row.value) not in (0, 2):
            raise row.error("a wavelength and a value")
        rows += row.value
    return tuple(rows[::2]), tuple(rows[1::2])


def written_by(node: Node, value: Any) -> Written[Any]:
    """What a plugin stands for, so that an error about it names the plugin."""
    name = node.element.attributes.get("name", node.tag)
    return Written(value, name, str(node.element), node.location)


def _plain(node: Node) -> Written[Any]:
    """Several plugins differ only in spectral rendering."""
    node.ignore("unbounded", "wavelength_min", "wavelength_max")
    return read_color(node, "color") or read_color(node, "value") or written_by(node, 1.0)


def _d65(node: Node) -> Written[Any]:
    return written_by(node, multiply(_plain(node).value, node.number("scale", 1)))


def _blackbody(node: Node) -> Written[Any]:
    radiance = node.create(spectra.planck, kelvin=node.require("temperature", _KELVIN).value)
    low = node.number("wavelength_min", spectra.VISIBLE[0])
    high = node.number("wavelength_max", spectra.VISIBLE[-1])
    is_inside = (low <= spectra.VISIBLE) & (high >= spectra.VISIBLE)
    return written_by(node, spectra.emission_rgb(spectra.VISIBLE, radiance * is_inside))


def _sampled(node: Node, to_rgb: Callable[..., Numbers]) -> Written[Any]:
    values = node.require("values", NUMBERS).value
    if node.kind == "irregular":
        wavelengths: Any = node.require("wavelengths", NUMBERS).value
    else:
        low, high = (node.require(f"wavelength_{end}", NUMBER).value for end in ("min", "max"))
        wavelengths = np.linspace(low, high, len(values))
    return written_by(node, node.create(to_rgb, wavelengths=wavelengths, values=values))


def _spectra(to_rgb: Callable[..., Numbers]) -> Builders[Written[Any]]:
    plain = dict.fromkeys(("uniform", "srgb", "rgb", "rawconstant"), _plain)
    sampled = dict.fromkeys(("regular", "irregular"), partial(_sampled, to_rgb=to_rgb))
    return {**plain, **sampled, "d65": _d65, "srgb_d65": _d65, "blackbody": _blackbody}


SPECTRA = _spectra(partial(spectra.reflectance_rgb, bounded=False))
EMISSION_SPECTRA = _spectra(spectra.emission_rgb)
