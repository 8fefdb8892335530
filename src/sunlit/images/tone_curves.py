"""Views that roll highlights off. Each takes linear Rec.709 to the linear light of a display."""

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.spectra import space_with

_FROM_REC2020 = space_with((0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290))

# Blender's edition of AgX draws Rec.2020's primaries in before the curve, and out after it.
_INSET = np.array([
    [0.856627, 0.095121, 0.048252], [0.137319, 0.761242, 0.101439], [0.111898, 0.076799, 0.811303]
])  # fmt: skip
_OUTSET = np.linalg.inv([
    [0.899797, 0.087200, 0.013003], [0.111421, 0.875576, 0.013003], [0.111421, 0.087200, 0.801379]
])  # fmt: skip
_TO_AGX = (_INSET @ np.linalg.inv(_FROM_REC2020)).astype(np.float32)
_FROM_AGX = (_FROM_REC2020 @ _OUTSET).astype(np.float32)
_GREY = 0.18
_STOPS_BELOW = 10.0
_STOPS_ABOVE = 6.5
_GAMMA = 2.4
_SLOPE = 2.4
_KNEE = 1.5
_HUE_DRIFT = 0.4

_REFLECTANCE = 0.04  # Head on, of a non-metal.
_COMPRESSION_START = 0.8 - _REFLECTANCE
_DESATURATION = 0.15


def agx(rgb: NDArray[np.float32]) -> NDArray[np.float32]:
    """Troy Sobotka's AgX, with the parameters of Blender's."""
    inset = rgb @ _TO_AGX.T
    stops = np.log2(np.maximum(inset / _GREY, 2**-_STOPS_BELOW))
    formed = _sigmoid(np.minimum(stops, _STOPS_ABOVE)) ** _GAMMA
    return _with_hue_of(inset, formed) @ _FROM_AGX.T


def neutral(rgb: NDArray[np.float32]) -> NDArray[np.float32]:
    """Khronos PBR Neutral: under even white light, a glossy surface shows its base colour."""
    least = rgb.min(axis=-1, keepdims=True)
    toe = least - least**2 / (4 * _REFLECTANCE)
    color = rgb - np.where(least < 2 * _REFLECTANCE, toe, _REFLECTANCE)
    peak = np.maximum(color.max(axis=-1, keepdims=True), _COMPRESSION_START)
    room = 1 - _COMPRESSION_START
    compressed = 1 - room**2 / (peak + room - _COMPRESSION_START)
    kept = 1 / (_DESATURATION * (peak - compressed) + 1)
    return np.asarray(compressed * (color / peak * kept + 1 - kept), np.float32)


def _sigmoid(stops: NDArray[np.float32]) -> NDArray[np.float32]:
    """It keeps middle grey, and reaches 0 and 1 at the ends of the range of stops."""
    pivot = _GREY ** (1 / _GAMMA)
    rate = _SLOPE / (_STOPS_BELOW + _STOPS_ABOVE)
    toe, shoulder = (
        np.float32((room**-_KNEE - (rate * reach) ** -_KNEE) ** (-1 / _KNEE))
        for room, reach in ((pivot, _STOPS_BELOW), (1 - pivot, _STOPS_ABOVE))
    )
    line = rate * stops
    limit = np.where(stops < 0, toe, shoulder)
    bent = line / (1 + np.abs(line / limit) ** _KNEE) ** (1 / _KNEE)
    return np.asarray(np.maximum(pivot + bent, 0))


def _with_hue_of(before: NDArray[np.float32], after: NDArray[np.float32]) -> NDArray[np.float32]:
    """A curve keeps the channels' order, so a hue is the middle one's place between the rest."""
    least = before.min(axis=-1, keepdims=True)
    places = (before - least) / np.maximum(np.ptp(before, axis=-1, keepdims=True), 1e-20)
    restored = after.min(axis=-1, keepdims=True) + places * np.ptp(after, axis=-1, keepdims=True)
    return np.asarray(restored + _HUE_DRIFT * (after - restored), np.float32)
