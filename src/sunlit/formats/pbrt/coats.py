"""The medium within pbrt-v4's coats, folded into the colours of Sunlit's clear ones.

Its extinction is 1, so its `thickness` is an optical depth. It scatters the share `albedo` of what
it stops, and absorbs the rest.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats import texture_arithmetic as arithmetic
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.scene.checks import Color
from sunlit.scene.textures import ColorInput, NumberInput, Ramp, Texture

_DIRECTIONS = 64
_DOUBLINGS = 24
_USUAL_IOR = 1.5
_USUAL_BASE = 0.5
_MAX_THICKNESS = 100.0
_STOPS = 0.0, *np.geomspace(1 / 64, 16, 21).tolist()  # Thicknesses, for a texture.


class Coat(NamedTuple):
    thickness: NumberInput
    albedo: Color
    g: float

    def transmittance(self) -> Any:
        """Of one crossing, head on."""
        return arithmetic.power([math.exp(each - 1) for each in self._albedos()], self.thickness)

    def over(self, base: ColorInput, ior: NumberInput) -> Any:
        """The colour that a matte base needs under a clear coat, to look as under this one.

        For a texture it is a straight line, which is right for black and for middle grey.
        """
        index = _USUAL_IOR if isinstance(ior, Texture) else max(ior, 1)
        if not isinstance(base, Texture):
            return self._clear_base(base, index)
        black = self._clear_base(0, index)
        rise = arithmetic.subtract(self._clear_base(_USUAL_BASE, index), black)
        slope = arithmetic.multiply(rise, 1 / _USUAL_BASE)
        return arithmetic.add(arithmetic.multiply(base, slope), black)

    def _clear_base(self, base: Color, ior: float) -> Any:
        def under(thickness: float) -> Color:
            layers = [_layer(thickness, each, self.g, ior) for each in self._albedos()]
            return tuple(map(_Layer.clear_base, layers, np.broadcast_to(base, 3).tolist()))

        if isinstance(self.thickness, Texture):
            return Ramp(self.thickness, stops=tuple((each, under(each)) for each in _STOPS))
        return under(self.thickness)

    def _albedos(self) -> list[float]:
        return [*map(float, np.clip(np.broadcast_to(self.albedo, 3), 0, 1))]


class _Layer(NamedTuple):
    """Shares of light under the surface, which reflects back all that is too slanted to leave."""

    haze: float  # What comes in, and leaves without meeting the base.
    through: float  # What comes in, meets a white base once, and leaves.
    returned: float  # What starts from the base, and comes back to it.
    trapped: float  # The same with no medium.

    def clear_base(self, base: float) -> float:
        leaving = self.haze + base * self.through / (1 - base * self.returned)
        return leaving / (1 - self.trapped + self.trapped * leaving)


@functools.lru_cache(maxsize=256)
def _layer(thickness: float, albedo: float, g: float, ior: float) -> _Layer:
    cosines = (np.arange(_DIRECTIONS) + 0.5) / _DIRECTIONS
    diffuse = cosines / cosines.sum()
    is_trapped = cosines**2 < min(1 - ior**-2, cosines[-1] ** 2)
    incoming = diffuse * ~is_trapped / diffuse[~is_trapped].sum()
    # Scattering forward is like scattering less, but evenly.
    thinning = max(1 - albedo * g, 1e-9)
    reflected, passed = _slab(thickness * thinning, albedo * (1 - g) / thinning, cosines)
    echoes = np.linalg.inv(np.eye(_DIRECTIONS) - reflected * is_trapped)
    haze = echoes @ reflected @ incoming
    risen = echoes @ passed @ diffuse
    at_base = (passed @ (incoming + haze * is_trapped)).sum()
    returned = (reflected @ diffuse + passed @ (risen * is_trapped)).sum()
    shares = haze @ ~is_trapped, at_base * (risen @ ~is_trapped), returned, diffuse @ is_trapped
    return _Layer(*map(float, shares))


def _slab(
    thickness: float, albedo: float, cosines: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """What it reflects and passes from each direction to each, by doubling a thin one."""
    if albedo == 0:
        return np.zeros((len(cosines),) * 2), np.diag(np.exp(-thickness / cosines))
    stopped = -np.expm1(-thickness / 2**_DOUBLINGS / cosines)
    reflected = np.tile(albedo * stopped / (2 * len(cosines)), (len(cosines), 1))
    passed = np.diag(1 - stopped) + reflected
    for _ in range(_DOUBLINGS):
        onward = passed @ np.linalg.inv(np.eye(len(cosines)) - reflected @ reflected)
        reflected = reflected + onward @ reflected @ passed
        passed = onward @ passed
    return reflected, passed


def read_coat(parameters: Parameters) -> Coat:
    parameters.ignore("maxdepth", "nsamples")
    thickness = parameters.number_or_texture("thickness", 0.01)
    albedo = parameters.color_or_texture("albedo", 0.0)
    g = parameters.number_or_texture("g", 0.0)
    if isinstance(albedo, Texture) or isinstance(g, Texture):
        name = next(n for n in ("albedo", "g") if parameters.type_of(n) == "texture")
        raise parameters.error(name, "of a coat is not supported as a texture")
    return Coat(arithmetic.at_most(thickness, _MAX_THICKNESS), albedo, min(max(g, -1), 1))
