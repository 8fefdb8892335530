"""Scalars shown as colours."""

import difflib
import math
import reprlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.extras import require_extra
from sunlit.scene import arrays, checks
from sunlit.scene.color import decode_srgb, encode_srgb

MAX_LEVELS = 4096
MISSING = 1e30
"""The place of a value that is missing. Any share of it is far from all other places."""

_SMOOTH_LEVELS = 256
_FARTHEST = 1e6

_bound = checks.optional(checks.number(exclusive=True))
_levels = checks.optional(checks.integer(1, MAX_LEVELS))


@dataclass(frozen=True, eq=False)
class Palette:
    """Linear `colors` for equal stretches of the places from 0 to 1, and last for `MISSING`."""

    colors: NDArray[np.float32]
    vmin: float
    vmax: float
    is_log: bool

    def at(self, places: NDArray[np.float32]) -> NDArray[np.float32]:
        """As `kernels.geometry.palettes.color_at` has it."""
        levels = len(self.colors) - 1
        rows = np.minimum(places.clip(0, 1) * levels, levels - 1).astype(np.intp)
        return self.colors[np.where(places == np.float32(MISSING), levels, rows)]


class Scalars(NamedTuple):
    places: NDArray[np.float32]
    palette: Palette


class Colors(np.ndarray[Any, np.dtype[np.float32]]):
    """An array of linear colours that remembers the scalars which they stand for.

    Rows that are picked from it remember theirs. Any other array that is made from it does not.
    """

    scalars: Scalars | None = None

    @property
    def mappable(self) -> Any:
        """A `ScalarMappable` of Matplotlib's, with the same colours and range."""
        require_extra("plots", "a colour bar", "matplotlib")
        from matplotlib import cm, colors

        if self.scalars is None:
            raise SceneError("only the array that colormap() gave has a colour bar")
        palette = self.scalars.palette
        norm = colors.LogNorm if palette.is_log else colors.Normalize
        listed = colors.ListedColormap(encode_srgb(palette.colors[:-1]))
        return cm.ScalarMappable(norm(palette.vmin, palette.vmax), listed)

    def colorbar(self, ax: Any = None, **options: Any) -> Any:
        """Add a colour bar beside one or more axes. `options` are those of Matplotlib's own."""
        mappable = self.mappable
        if ax is None:
            from matplotlib import pyplot

            ax = options.get("cax") or pyplot.gca()
        return np.ravel(ax)[0].figure.colorbar(mappable, ax=ax, **options)

    def __getitem__(self, index: Any) -> Any:
        picked = np.asarray(self)[index]
        if self.scalars is None or self.ndim < 2 or isinstance(index, tuple):
            return picked
        if isinstance(index, np.ndarray) and index.dtype == bool and index.ndim == self.ndim:
            return picked
        return _remembering(picked, self.scalars._replace(places=self.scalars.places[index]))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __reduce__(self) -> tuple[Any, ...]:
        return _remembering, (np.asarray(self), self.scalars)

    def __deepcopy__(self, memo: Any) -> "Colors":
        return _remembering(np.array(self), self.scalars)


def colormap(
    values: ArrayLike, cmap: Any = "viridis", *, vmin: float | None = None,
    vmax: float | None = None, log: bool = False, levels: int | None = None,
    missing: checks.Color = "lightgray",
) -> Colors:  # fmt: skip
    """Linear colours that display as the map's own, with a last axis of three.

    As the `colors` of a mesh or of curves, they are looked up from the scalar at each point of the
    surface. `cmap` is a name in the library cmap, which has all of Matplotlib's, or a colour map of
    either, or a list of colours. It runs from `vmin` to `vmax`, by default the values' own range.
    With `levels` it has that many bands. NaN, masked values and, with `log`, those that are not
    positive get the colour `missing`.
    """
    numbers = _numbers(values)
    if is_log := checks.boolean("log", log):
        numbers = np.where(numbers > 0, numbers, np.nan)
    low, high = _range(numbers, _bound("vmin", vmin), _bound("vmax", vmax), is_log)
    table = [*_table(cmap, _levels("levels", levels)), checks.color(1)("missing", missing)]
    palette = Palette(np.array(table, np.float32), low, high, is_log)
    scale: Any = np.log if is_log else np.asarray
    with np.errstate(over="ignore"):
        shares = (scale(numbers) - scale(low)) / (scale(high) - scale(low))
    places = np.where(np.isnan(shares), MISSING, shares.clip(-_FARTHEST, _FARTHEST))
    return _colors_at(palette, places)


def scalars_of(colors: object) -> Scalars | None:
    return colors.scalars if isinstance(colors, Colors) else None


def count_of(colors: object) -> int | None:
    """Of the scalars that they remember."""
    return np.size(scalars.places) if (scalars := scalars_of(colors)) else None


def as_rows(colors: object, count: int) -> NDArray[Any] | None:
    """Stored with `count` rows of RGBA, if the colours are still those of that many scalars."""
    if not (isinstance(colors, Colors) and colors.scalars and count_of(colors) == count):
        return None
    if arrays.is_stored(colors) and colors.shape == (count, 4):
        return colors
    scalars = colors.scalars
    places = np.array(scalars.places).ravel()
    rows = np.ones((count, 4), np.float32)
    rows[:, :3] = scalars.palette.at(places)
    given = np.asarray(colors).reshape(count, colors.shape[-1])
    if not np.array_equal(given, rows[:, : given.shape[1]]):
        return None
    return arrays.store(_remembering(rows, scalars._replace(places=places)), places)


def with_places(colors: NDArray[Any]) -> NDArray[Any]:
    """RGBA as the kernels read it: mapped colours have their place on the palette for an alpha."""
    if (scalars := scalars_of(colors)) is None:
        return colors
    return np.column_stack([colors[:, :3], scalars.places])


def from_places(rows: NDArray[Any], source: object) -> NDArray[Any]:
    """The colours of rows that were interpolated from `with_places(source)`."""
    if (scalars := scalars_of(source)) is None:
        return rows
    return _colors_at(scalars.palette, np.where(rows[:, 3] > _FARTHEST, MISSING, rows[:, 3]))


def _colors_at(palette: Palette, places: NDArray[Any]) -> Colors:
    scalars = Scalars(places.astype(np.float32), palette)
    return _remembering(np.array(palette.at(scalars.places)), scalars)


def _remembering(array: NDArray[Any], scalars: Scalars | None) -> Colors:
    colors = array.view(Colors)
    colors.scalars = scalars
    return colors


def _numbers(values: Any) -> NDArray[np.float64]:
    try:
        given = np.ma.asarray(values)
    except ValueError:
        given = None
    if given is None or given.dtype.kind not in "biuf":
        raise FieldError("values", "an array of real numbers", reprlib.repr(values))
    return np.asarray(np.ma.filled(given.astype(np.float64), np.nan))


def _range(
    numbers: NDArray[np.float64], vmin: float | None, vmax: float | None, is_log: bool
) -> tuple[float, float]:
    for field, bound in ("vmin", vmin), ("vmax", vmax):
        if is_log and bound is not None and bound <= 0:
            raise FieldError(field, "above 0 on a logarithmic scale", bound)
    if vmin is not None and vmax is not None and vmax <= vmin:
        raise FieldError("vmax", f"above vmin, which is {vmin:g}", vmax)
    finite = numbers[np.isfinite(numbers)]
    least, most = (float(finite.min()), float(finite.max())) if finite.size else (1.0, 1.0)
    low = min(least, math.inf if vmax is None else vmax) if vmin is None else vmin
    high = max(most, low) if vmax is None else vmax
    if low == high:  # A bound that was not given makes room.
        room = abs(low) / 2 or 0.5
        return low - room * (vmin is None), high + room * (vmax is None)
    return low, high


def _table(given: Any, levels: int | None) -> NDArray[np.float32]:
    import cmap  # Slow to import.

    if callable(given) and hasattr(given, "N"):  # Matplotlib's.
        shown = np.asarray(given(np.linspace(0, 1, levels or min(given.N, MAX_LEVELS))))
        return decode_srgb(shown[:, :3])
    if isinstance(given, str):
        found = cmap.Colormap(_full_name(given, cmap.Colormap.catalog()))
    elif isinstance(given, list | tuple | np.ndarray) and len(given) > 1:
        found = cmap.Colormap(np.array([*map(_shown, given)]))
    elif isinstance(given, cmap.Colormap):
        found = given
    else:
        raise FieldError("cmap", "a colour map, or two or more colours", reprlib.repr(given))
    if levels is None and found.interpolation == "nearest":
        return decode_srgb(found.color_stops.color_array[:MAX_LEVELS, :3])
    return decode_srgb(np.asarray(found(np.linspace(0, 1, levels or _SMOOTH_LEVELS)))[:, :3])


def _full_name(name: str, catalog: Any) -> str:
    """With its source, since the library logs a warning for a name that several share."""
    forward = name.removesuffix("_r")
    try:
        return str(catalog.resolve(forward)) + name[len(forward) :]
    except KeyError:
        nearest = difflib.get_close_matches(forward[:100], catalog.short_keys(), cutoff=0)
        requirement = f"a colour map, such as {' or '.join(map(repr, nearest))}"
        raise FieldError("cmap", requirement, reprlib.repr(name)) from None


def _shown(color: checks.Color) -> tuple[float, ...]:
    return tuple(encode_srgb(checks.color(1)("cmap", color)).tolist())
