"""Validators that turn what a user passes into the one form that the rest of Sunlit reads."""

import functools
import math
import numbers
import reprlib
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.scene.arrays import extremes
from sunlit.scene.arrays import frozen as frozen
from sunlit.scene.color import parse_color

Check: TypeAlias = Callable[[str, Any], Any]
Triple: TypeAlias = Sequence[float] | NDArray[Any]
Channels: TypeAlias = float | Triple
Color: TypeAlias = Channels | str
"""Linear Rec.709 red, green and blue. One number stands for grey. Text is a hex code or a name."""

# Products of four lengths, or of two radiances, must still fit a 32-bit float.
MAX_COORDINATE = 1e9
MAX_RADIANCE = 1e15

_T = TypeVar("_T")
_REALS = float, int, numbers.Real  # The abstract class alone is slow to test.


def check_fields(instance: object, **checks: Check) -> None:
    """Replace fields of a frozen dataclass with their checked forms."""
    for field, check in checks.items():
        object.__setattr__(instance, field, check(field, getattr(instance, field)))


def unchecked_copy(instance: _T, **fields: Any) -> _T:
    """As `dataclasses.replace`, in a twentieth of its time, for values that need no checks."""
    copy = object.__new__(type(instance))
    object.__setattr__(copy, "__dict__", instance.__dict__ | fields)
    return copy


@functools.lru_cache(maxsize=256)
def number(low: float = -math.inf, high: float = math.inf, *, exclusive: bool = False) -> Check:
    """A real number from `low` to `high`."""
    span = f"above {low:g} and below {high:g}" if exclusive else f"from {low:g} to {high:g}"

    def check(field: str, value: Any) -> float:
        if isinstance(value, _REALS):
            real = float(value)
            if low < real < high or (not exclusive and real in (low, high)):
                return real
        raise FieldError(field, f"a number {span}", reprlib.repr(value))

    return check


def integer(low: int, high: int) -> Check:
    """A whole number from `low` to `high`."""

    def check(field: str, value: Any) -> int:
        if isinstance(value, numbers.Integral) and low <= int(value) <= high:
            return int(value)
        raise FieldError(field, f"a whole number from {low} to {high}", reprlib.repr(value))

    return check


@functools.lru_cache(maxsize=256)
def color(high: float, *, low: float = 0) -> Check:
    """What `channels` accepts, or a colour's hex code or name."""
    check_channels = channels(high, low=low)

    def check(field: str, value: Any) -> Any:
        if isinstance(value, str):
            *value, alpha = color_text(field, text := value)
            if alpha < 1:
                raise FieldError(field, "a colour with no alpha", repr(text))
        return check_channels(field, value)

    return check


def color_text(field: str, text: str) -> tuple[float, ...]:
    """A hex code or a name, as linear RGBA."""
    if (rgba := parse_color(text)) is None:
        raise FieldError(field, 'a colour, such as "#4682b4" or "steelblue"', reprlib.repr(text))
    return rgba


def colors_of_texts(field: str, value: Any, count: int) -> Any:
    """Rows of RGBA from texts, or `count` rows from one. Anything else is left as it is."""
    if isinstance(value, str):
        return np.tile(color_text(field, value), (count, 1))
    if isinstance(value, np.ndarray) and value.dtype.kind not in "UO":
        return value
    if not (isinstance(value, Collection) and isinstance(next(iter(value), None), str)):
        return value
    if not all(isinstance(each, str) for each in value):
        raise FieldError(field, "all text or all numbers", reprlib.repr(value))
    texts, rows = np.unique(np.array([*value]), return_inverse=True)
    return np.array([color_text(field, str(each)) for each in texts])[rows]


@functools.lru_cache(maxsize=256)
def channels(high: float, *, low: float = 0) -> Check:
    """One or three numbers from `low` to `high`, as a tuple of three."""
    requirement = f"one or three numbers from {low:g} to {high:g}"

    def check(field: str, value: Any) -> tuple[float, ...]:
        if type(value) is float and low <= value <= high:  # Most inputs of most materials.
            return value, value, value
        try:
            given = np.asarray(value, np.float64)
        except (TypeError, ValueError):
            raise FieldError(field, requirement, reprlib.repr(value)) from None
        if given.shape in ((), (1,), (3,)):
            parts = given.ravel().tolist()
            if all(low <= part <= high for part in parts):
                return tuple(parts if len(parts) == 3 else parts * 3)
        raise FieldError(field, requirement, reprlib.repr(value))

    return check


def one_of(names: Collection[str]) -> Check:
    """One of a few words."""

    def check(field: str, value: Any) -> str:
        if isinstance(value, str) and value in names:
            return value
        raise FieldError(field, f"one of {', '.join(names)}", reprlib.repr(value))

    return check


def instance_of(kinds: Any, description: str) -> Check:
    """An instance of a class, or of a union of classes."""

    def check(field: str, value: Any) -> Any:
        if isinstance(value, kinds):
            return value
        raise FieldError(field, description, reprlib.repr(value))

    return check


def optional(inner: Check) -> Check:
    """`None`, or what `inner` accepts."""
    return lambda field, value: None if value is None else inner(field, value)


def each(inner: Check) -> Check:
    """A sequence of what `inner` accepts, as a tuple."""
    is_sequence = instance_of(Collection, "a sequence")
    return lambda field, values: tuple(inner(field, item) for item in is_sequence(field, values))


@functools.lru_cache(maxsize=256)
def array(dtype: type[np.generic], *shape: int | None, limit: float | None = None) -> Check:
    """A read-only array of a shape (`None` for any length), within ±`limit` if one is given."""
    is_valid = numbers_of(dtype, *shape, limit=limit)
    return lambda field, value: frozen(is_valid(field, value), dtype)


def numbers_of(dtype: type[np.generic], *shape: int | None, limit: float | None = None) -> Check:
    """What `array` accepts, as an array that may still be the caller's own."""
    sizes = ", ".join("n" if size is None else str(size) for size in shape)
    whole = issubclass(dtype, np.integer)
    requirement = f"an array of {'whole ' if whole else ''}numbers with shape ({sizes})"
    fixed = [(axis, size) for axis, size in enumerate(shape) if size is not None]

    def check(field: str, value: Any) -> NDArray[Any]:
        try:
            given = np.asarray(value)
        except ValueError:
            raise FieldError(field, requirement, reprlib.repr(value)) from None
        if given.shape == (0,) and None not in shape[1:]:
            given = given.reshape(0, *shape[1:])
        if whole and given.dtype.kind == "f" and _are_whole(given):  # As `loadtxt` gives them.
            given = given.astype(np.int64)
        if given.size and given.dtype.kind not in ("iu" if whole else "iuf"):
            raise FieldError(field, requirement, f"an array of {given.dtype}")
        if given.ndim != len(shape) or any(given.shape[axis] != size for axis, size in fixed):
            raise FieldError(field, requirement, f"shape {given.shape}")
        if limit is not None and given.size:
            for extreme in extremes(given):
                if not abs(float(extreme)) <= limit:
                    raise FieldError(field, f"finite and within ±{limit:g}", extreme)
        return given

    return check


def _are_whole(numbers: NDArray[Any]) -> bool:
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) < np.float64(2**31))).all())


def pair(inner: Check) -> Check:
    """Two of what `inner` accepts, or one that stands for both."""

    def check(field: str, value: Any) -> tuple[Any, ...]:
        is_pair = isinstance(value, tuple | list | np.ndarray) and len(value) == 2
        return tuple(inner(field, item) for item in (value if is_pair else [value, value]))

    return check


def direction(field: str, value: Any) -> NDArray[np.float64]:
    """Three numbers that are not all zero, as a unit vector."""
    vector: NDArray[np.float64] = point(field, value)
    if not vector.any():
        raise FieldError(field, "a direction", "0 0 0")
    return vector / math.hypot(*vector)


text = instance_of(str, "text")
fraction = number(0, 1)
point = array(np.float64, 3, limit=MAX_COORDINATE)
boolean = instance_of(bool | np.bool_, "True or False")
