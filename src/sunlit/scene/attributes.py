"""What a shape has for each of its points: radii, colours, normals and UVs."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.scene import arrays, checks, colormaps
from sunlit.scene.checks import MAX_COORDINATE, Check
from sunlit.scene.color import decode_srgb

checked_radius = checks.number(1 / MAX_COORDINATE, MAX_COORDINATE)


def is_many(value: Any) -> bool:
    """Unlike one number or one word. A column of a table counts."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def checked_radii(count: int) -> Check:
    rows = checks.array(np.float32, count, limit=MAX_COORDINATE)

    def check(name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if not is_many(value):
            return checked_radius(name, value)
        radii = rows(name, value)
        if count and (least := arrays.extremes(radii)[0]) < 0:
            raise FieldError(name, "zero or more at every point", least)
        return radii

    return check


@functools.lru_cache(maxsize=256)
def checked_vectors(count: int) -> dict[str, Check]:
    uvs = checks.optional(checks.array(np.float32, count, 2, limit=MAX_COORDINATE))
    return {
        "normals": checks.optional(checks.array(np.float32, count, 3)),
        "tangents": checks.optional(checks.array(np.float32, count, 4)),
        "uvs": uvs,
        "second_uvs": uvs,
    }


@functools.lru_cache(maxsize=256)
def checked_colors(count: int) -> Check:
    """Linear RGBA from RGB or RGBA, for each of `count` points or for all."""
    rows = checks.numbers_of(np.float32, count, None, limit=checks.MAX_RADIANCE)

    def check(name: str, value: Any) -> Any:
        if (mapped := colormaps.as_rows(value, count)) is not None:
            return mapped
        given = rows(name, _as_table(name, checks.colors_of_texts(name, value, count), count))
        if given.shape[1] not in (3, 4):
            raise FieldError(name, f"an array with shape ({count}, 3 or 4)", f"shape {given.shape}")
        if given.shape[1] == 4 and given.dtype.kind == "f":
            return arrays.frozen(given, np.float32)
        colors = np.ones((count, 4), np.float32)
        channels = colors[:, : given.shape[1]]
        channels[:] = given
        if given.dtype == np.uint8 or (given.dtype.kind in "iu" and given.max(initial=0) > 1):
            channels /= 255
            colors[:, :3] = decode_srgb(colors[:, :3])
        return arrays.store(colors, given)

    return check


def _as_table(name: str, value: Any, count: int) -> Any:
    """One colour is repeated. With as many channels as there are points, it may be scalars."""
    if not is_many(value) or getattr(value, "ndim", 1) > 1 or is_many(next(iter(value), None)):
        return value
    if not len(value):
        return np.zeros((0, 3))
    if len(value) == count:
        raise FieldError(name, "colours, such as colormap(values) gives", "one number for each")
    return np.tile(value, (count, 1)) if len(value) in (3, 4) else value


def flat_colors(colors: NDArray[Any]) -> NDArray[Any]:
    """As rows, which keep any scalars that they stand for."""
    mapped = colormaps.as_rows(colors, math.prod(colors.shape[:-1]))
    return np.reshape(colors, (-1, colors.shape[-1])) if mapped is None else mapped


def by_point(name: str, given: NDArray[Any], axes: int, strands: int, each: int) -> NDArray[Any]:
    """A row for each point. The last `axes` are those of a row."""
    lead = given.shape[: given.ndim - axes]
    row = given.shape[len(lead) :]
    if lead == (strands * each,):
        return given
    try:
        return np.broadcast_to(given, (strands, each, *row)).reshape(strands * each, *row)
    except ValueError:
        shapes = f"{(strands, each, *row)}, {(strands, 1, *row)} or {(each, *row)}"
        raise FieldError(name, f"an array with shape {shapes}", f"shape {given.shape}") from None
