"""pbrt's spectra as linear Rec.709."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.files.sources import Location
from sunlit.formats.pbrt.numbers import read_numbers
from sunlit.formats.pbrt.parameters import exactly, one_string
from sunlit.formats.pbrt.scanner import Parameter, named
from sunlit.scene import spectra
from sunlit.scene.checks import Channels
from sunlit.scene.indices import DIELECTRICS, METALS

_BUILT_IN = re.compile(r"(glass|metal|stdillum|illum)-[\w-]+")
_NAMED: dict[str, Channels] = {
    **{name: index for name, index in DIELECTRICS.items() if name.startswith("glass-")},
    **{f"{name}-eta": eta for name, (eta, _) in METALS.items() if name.startswith("metal-")},
    **{f"{name}-k": k for name, (_, k) in METALS.items() if name.startswith("metal-")},
    **{f"stdillum-{name}": color for name, color in spectra.ILLUMINANTS.items()},
    "illum-acesD60": spectra.ILLUMINANTS["acesD60"],
}


class Colors(NamedTuple):
    """`space` is that of "rgb" values. `read_file` gives a named file's path and contents."""

    version: int
    space: str
    read_file: Callable[[str, Location], tuple[Path, bytes]]

    def white(self) -> Channels:
        return _rounded(spectra.COLOR_SPACES[self.space].sum(axis=1))

    def read(self, parameter: Parameter, *, is_light: bool) -> Channels:
        """pbrt-v4 brings a light to a luminance of 1, unless it is given as RGB."""
        try:
            if parameter.type == "rgb":
                return self._rgb(parameter, is_light)
            color = self._spectrum(parameter, is_light)
        except FieldError as error:
            raise parameter.error(f"is not a valid spectrum: {error}") from None
        is_scaled = is_light and self.version > 3 and np.any(color)
        return _rounded(np.divide(color, spectra.luminance(color))) if is_scaled else color

    def _rgb(self, parameter: Parameter, is_light: bool) -> Channels:
        given = exactly(3, parameter)
        if self.version > 3 and given.min() < 0:
            raise parameter.error("has a negative channel")
        if self.space == "srgb":
            return tuple(np.maximum(given, 0).tolist())
        # A white surface is white in any space, but a white light has that space's own colour.
        converted = spectra.COLOR_SPACES[self.space] @ given
        return _rounded(np.maximum(converted if is_light else converted / self.white(), 0))

    def _spectrum(self, parameter: Parameter, is_light: bool) -> Channels:
        if parameter.type == "xyz":
            return spectra.xyz_to_rgb(exactly(3, parameter))
        if parameter.type == "blackbody":
            kelvin, peak = (
                exactly(2, parameter) if self.version < 4 else (*exactly(1, parameter), 1)
            )
            return self._sampled(spectra.VISIBLE, spectra.planck(kelvin, peak=peak), is_light)
        if any(item.startswith('"') for item in parameter.items()[:1]):
            name = one_string(parameter)
            if name in _NAMED:
                return _NAMED[name]
            if _BUILT_IN.fullmatch(name):
                raise parameter.error(f"names the spectrum {named(name)}, which pbrt does not have")
            path, text = self.read_file(name, parameter.location)
            parameter = parameter._replace(text=text, path=path, line=1)
        pairs = read_numbers(parameter, np.float64)
        if len(pairs) % 2 or not len(pairs):
            raise parameter.error("takes pairs of a wavelength and a value")
        return self._sampled(pairs[::2], pairs[1::2], is_light)

    def _sampled(self, wavelengths: NDArray[Any], values: NDArray[Any], is_light: bool) -> Channels:
        if self.version < 4:
            # It takes the samples in any order, extends both ends, and sees all under flat light.
            order = np.argsort(wavelengths, kind="stable")
            extended = np.interp(spectra.VISIBLE, wavelengths[order], values[order])
            return spectra.emission_rgb(spectra.VISIBLE, extended)
        if is_light:
            return spectra.emission_rgb(wavelengths, values, normalized=True)
        return spectra.reflectance_rgb(wavelengths, values, bounded=False)


def _rounded(color: NDArray[Any]) -> Channels:
    """White stays exactly white."""
    return tuple(np.round(np.broadcast_to(color, 3), 12).tolist())
