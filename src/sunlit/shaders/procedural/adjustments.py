"""Changing a texture's colours."""

from typing import Annotated

from sunlit.shaders import texture
from sunlit.shading import Fraction, Range, Vec3, Vec4, saturate


@texture
def Adjusted(
    source: Vec4,
    *,
    hue: float = 0.0,
    saturation: Annotated[float, Range(0)] = 1.0,
    value: Annotated[float, Range(0)] = 1.0,
    contrast: Annotated[float, Range(0)] = 1.0,
    brightness: float = 0.0,
    gamma: Annotated[float, Range(0.01, 100)] = 1.0,
    invert: Fraction = 0.0,
) -> Vec4:
    """`source` with its linear colour changed, in the order of the inputs, and its alpha kept.

    `hue` turns it by degrees, from red toward green. `saturation` and `value` scale those of HSV.
    `contrast` scales the distance from 0.5, and `brightness` is added. A `gamma` over 1 brightens,
    by the power 1 / `gamma`. `invert` is the share of the way to 1 minus the colour.
    """
    color = Vec3(source.x, source.y, source.z)
    most = max(color.x, color.y, color.z)
    chroma = most - min(color.x, color.y, color.z)
    if chroma > 0.0 and (hue != 0.0 or saturation != 1.0):
        sixths = _hue_of(color, most, chroma) + hue / 60.0
        chroma = min(chroma * saturation, max(most, chroma))  # No channel is driven below 0.
        color = most - chroma * Vec3(_lack(sixths), _lack(sixths - 2.0), _lack(sixths - 4.0))
    color = color * (value * contrast) + (0.5 - 0.5 * contrast + brightness)
    if gamma != 1.0:
        color = Vec3(*[max(0.0, each) ** (1.0 / gamma) for each in (color.x, color.y, color.z)])
    color += invert * (1.0 - 2.0 * color)
    return Vec4(color.x, color.y, color.z, source.w)


def _hue_of(color: Vec3, most: float, chroma: float) -> float:
    """In sixths of a turn from red."""
    if most == color.x:
        return (color.y - color.z) / chroma
    if most == color.y:
        return (color.z - color.x) / chroma + 2.0
    return (color.x - color.y) / chroma + 4.0


def _lack(sixths: float) -> float:
    """How little red a pure hue has."""
    return float(saturate(2.0 - abs(sixths % 6.0 - 3.0)))
