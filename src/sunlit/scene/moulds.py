"""Telling at a glance that one shape is another in a new place, since thousands may have moved."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")


class Moulded:
    """A base for shapes. The mould is no field, so other kinds of copy do not inherit it."""

    __slots__ = ("_mould",)


_set_mould = vars(Moulded)["_mould"].__set__
_set_fields = object.__setattr__


def mould_of(thing: Any) -> object:
    """A token that a shape shares with those that `placed` has made of it, and with no others."""
    try:
        return thing._mould
    except AttributeError:
        if not isinstance(thing, Moulded):
            return thing
        _set_mould(thing, mould := object())
        return mould


def placed(shape: _T, to_world: NDArray[np.float64], motion: NDArray[np.float64] | None) -> _T:
    """A copy with this transform and these keys, which the caller has checked."""
    fields = shape.__dict__.copy()
    fields["to_world"] = to_world
    fields["motion"] = motion
    copy = object.__new__(type(shape))
    _set_fields(copy, "__dict__", fields)
    _set_mould(copy, mould_of(shape))
    return copy
