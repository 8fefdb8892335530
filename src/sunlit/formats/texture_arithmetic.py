"""Arithmetic on numbers, colours and textures, which makes a texture only where it must.

Numbers give a float, and colours a tuple of three. An image keeps the colour space that it names.
With "auto", it is read as the material's input would read it, but as data in a mask or a channel.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks
from sunlit.scene.checks import Triple
from sunlit.scene.textures import (
    Add,
    Channel,
    ColorInput,
    ImageTexture,
    Mix,
    Multiply,
    NumberInput,
    Power,
    Texture,
    UvTransform,
)

REC709 = 0.212671, 0.715160, 0.072169
MEAN = 1 / 3, 1 / 3, 1 / 3

_CELLS = ImageTexture(np.eye(2, dtype=np.float32), nearest=True)
_NO_SHEAR = 1e-12


def add(first: ColorInput, second: ColorInput) -> Any:
    if _are_constant(first, second):
        return _plain(np.add(_array(first), _array(second)))
    if _equals(first, 0):
        return second
    return first if _equals(second, 0) else Add(first, second)


def subtract(first: ColorInput, second: ColorInput) -> Any:
    return add(first, multiply(-1.0, second))


def multiply(first: ColorInput, second: ColorInput) -> Any:
    if _are_constant(first, second):
        return _plain(np.multiply(_array(first), _array(second)))
    if _equals(first, 0) or _equals(second, 1):
        return first
    return second if _equals(second, 0) or _equals(first, 1) else Multiply(first, second)


def power(base: ColorInput, exponent: ColorInput) -> Any:
    """As `Power` does, it takes a base below 0 for 0, and gives no more than 10¹⁵."""
    if not _are_constant(base, exponent):
        return Power(base, exponent)
    with np.errstate(divide="ignore", over="ignore"):
        raised = np.maximum(_array(base), 0) ** _array(exponent)
    return _plain(np.minimum(raised, checks.MAX_RADIANCE))


def mix(first: ColorInput, second: ColorInput, mask: ColorInput) -> Any:
    """`first` where the red of `mask` is 0, and `second` where it is 1."""
    if isinstance(mask, Texture):
        return Mix(first, second, mask)
    share = float(_array(mask).flat[0])
    if share in (0, 1) or _are_constant(first, second):
        return add(multiply(first, 1 - share), multiply(second, share))
    return Mix(first, second, share)


def at_most(value: ColorInput, high: float) -> Any:
    """Materials clamp textures themselves, but refuse constants that are out of range."""
    if isinstance(value, Texture):
        return value
    return _plain(np.minimum(np.maximum(_array(value), 0), high))


def luminance(value: ColorInput, weights: Triple = REC709) -> Any:
    """The weighted sum of the channels, as a number or a grey texture."""
    if not isinstance(value, Texture):
        return float(np.sum(np.multiply(value, weights)))
    terms = map(multiply, (Channel(value, name) for name in "rgb"), map(float, weights))
    return functools.reduce(add, terms)


def facets(alpha_u: NumberInput, alpha_v: NumberInput) -> tuple[Any, Any]:
    """The `roughness` and the `anisotropy` of a lobe that has these widths."""
    if alpha_u == alpha_v:
        return power(alpha_u, 0.5), 0.0
    total = add(alpha_u, alpha_v)
    anisotropy = multiply(subtract(alpha_u, alpha_v), power(total, -1.0))
    return power(multiply(0.5, total), 0.5), anisotropy


def disney_facets(roughness: NumberInput, anisotropic: NumberInput) -> tuple[Any, Any]:
    """Burley's widths are in the ratio of 1 to 1 - 0.9 `anisotropic`, about a geometric mean."""
    ratio = add(1.0, multiply(-0.9, anisotropic))
    widening, anisotropy = facets(power(ratio, -0.5), power(ratio, 0.5))
    return multiply(roughness, widening), anisotropy


def uv_checker(first: ColorInput, second: ColorInput, matrix: ArrayLike | None = None) -> Any:
    """Two cells to a unit of u and of v, with `first` at the origin.

    `matrix` is as for `uv_transformed`. It moves the cells, and not the textures within them.
    """
    return Mix(first, second, _CELLS if matrix is None else uv_transformed(_CELLS, matrix))


def uv_transformed(texture: ColorInput, matrix: ArrayLike) -> Any:
    """`texture`, read at `matrix` @ (u, v, 1). The matrix is 2x3, or 3x3 and affine."""
    rows = checks.numbers_of(np.float64, None, 3, limit=checks.MAX_COORDINATE)("matrix", matrix)
    if rows[2:].tolist() not in ([], [[0, 0, 1]]) or len(rows) < 2:
        raise FieldError("matrix", "two rows, or three that end in 0 0 1", rows.tolist())
    if not isinstance(texture, Texture) or np.array_equal(rows[:2], np.eye(2, 3)):
        return texture
    linear = rows[:2, :2].astype(float)
    offset = float(rows[0, 2]), float(rows[1, 2])
    if abs(linear[:, 0] @ linear[:, 1]) <= _NO_SHEAR * abs(np.linalg.det(linear)):
        return _turned(texture, linear, offset)
    # A shear is a scaling between two turns. The outer transform acts on the UVs first.
    last, scales, first = np.linalg.svd(linear)
    return _turned(_turned(texture, last * scales, offset), first, (0, 0))


def _turned(texture: Texture, linear: NDArray[Any], offset: tuple[float, float]) -> Texture:
    """For a matrix whose columns are perpendicular."""
    (a, b), (c, d) = linear.tolist()
    if b == c == 0:
        return UvTransform(texture, (a, d), 0, offset)
    angle = math.atan2(c, a) if a or c else math.atan2(-b, d)
    scales = math.hypot(a, c), d * math.cos(angle) - b * math.sin(angle)
    return UvTransform(texture, scales, math.degrees(angle), offset)


def _are_constant(*values: ColorInput) -> bool:
    return not any(isinstance(each, Texture) for each in values)


def _equals(value: ColorInput, number: float) -> bool:
    return _are_constant(value) and bool(np.all(_array(value) == number))


def _array(constant: Any) -> NDArray[np.float64]:
    return np.asarray(constant, np.float64)


def _plain(values: NDArray[Any]) -> Any:
    return tuple(values.tolist()) if values.ndim else float(values)
