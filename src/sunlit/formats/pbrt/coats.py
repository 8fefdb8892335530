"""The medium within pbrt-v4's coats, folded into the colours of Sunlit's clear ones.

Its extinction is 1, so its `thickness` is an optical depth. It scatters the share `albedo` of what
it stops, and absorbs the rest.
"""

from typing import Any, NamedTuple

import numpy as np

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.scene.checks import Color
from sunlit.scene.textures import ColorInput, NumberInput, Texture

_SHARES = (np.arange(64) + 0.5) / 64
_USUAL_IOR = 1.5
_USUAL_BASE = 0.5
_OPAQUE = 50.0  # An optical depth that lets nothing through.


class Coat(NamedTuple):
    thickness: float
    albedo: Color
    g: float

    def transmittance(self) -> Color:
        """Of one crossing, head on."""
        return tuple(np.exp(-self.thickness * (1 - self._albedos())).tolist())

    def over(self, base: ColorInput, ior: NumberInput) -> Any:
        """The colour that a matte base needs under a clear coat, to look as under this one.

        Scattering follows Kubelka and Munk (1931). Their absorption is set so that it is right for
        the paths that light takes under the surface when nothing scatters it.
        """
        usual = np.broadcast_to(_USUAL_BASE if isinstance(base, Texture) else base, 3)
        kept = self._kept(usual, _USUAL_IOR if isinstance(ior, Texture) else max(ior, 1))
        absorbed = -0.5 * np.log(kept) * (1 - self._albedos())
        scattered = 0.75 * self.thickness * self._albedos() * (1 - self.g)
        depth = np.maximum(np.sqrt(absorbed * (absorbed + 2 * scattered)), 1e-9)
        reach = np.tanh(depth) / depth
        total = 1 + (absorbed + scattered) * reach
        reflected = scattered * reach / total
        transmitted = 1 / (np.cosh(np.minimum(depth, _OPAQUE)) * total)
        gain = transmitted**2 / (1 - reflected * usual)
        return arithmetic.add(arithmetic.multiply(base, gain.tolist()), reflected.tolist())

    def _kept(self, base: Any, ior: float) -> Any:
        """The factor on the base that stands for absorption alone, over all bounces."""
        trapped = 1 - ior**-2  # Of diffuse light, by total internal reflection.
        depth = min(self.thickness, _OPAQUE)
        through = np.exp(-depth / np.sqrt(trapped + (1 - trapped) * _SHARES)).mean() ** 2
        around = np.exp(-2 * depth / np.sqrt(np.maximum(trapped * _SHARES, 1e-9))).mean()
        return through / (1 + base * trapped * (through - around))

    def _albedos(self) -> Any:
        return np.clip(np.broadcast_to(self.albedo, 3), 0, 1)


def read_coat(parameters: Parameters) -> Coat:
    parameters.ignore("maxdepth", "nsamples")
    thickness = parameters.number_or_texture("thickness", 0.01)
    albedo = parameters.color_or_texture("albedo", 0.0)
    g = parameters.number_or_texture("g", 0.0)
    if isinstance(thickness, Texture) or isinstance(albedo, Texture) or isinstance(g, Texture):
        name = next(n for n in ("thickness", "albedo", "g") if parameters.type_of(n) == "texture")
        raise parameters.error(name, "of a coat is not supported as a texture")
    return Coat(max(thickness, 0), albedo, min(max(g, -1), 1))
