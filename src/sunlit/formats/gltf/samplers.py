"""Values between keyframes, as Appendix C of the glTF specification defines them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.accessors import Accessors, as_fractions
from sunlit.formats.gltf.entries import Entry
from sunlit.scene.splines import hermite

_INTERPOLATIONS = {name: name for name in ("STEP", "LINEAR", "CUBICSPLINE")}
_SAME_VALUE = 1e-5
_SAME_TIME = 2e-7  # As a share. A key that is meant for a frame has its time in a 32-bit float.


class Sampler(NamedTuple):
    """Each of the `keys` has one row, or for a spline an in-tangent, a value and an out-tangent."""

    times: NDArray[np.float64]
    keys: NDArray[np.float64]
    interpolation: str
    is_rotation: bool

    @property
    def values(self) -> NDArray[np.float64]:
        return self.keys[:, self.keys.shape[1] // 2]

    def is_constant(self) -> bool:
        is_flat = self.interpolation != "CUBICSPLINE" or not self.keys[:, ::2].any()
        return is_flat and bool((self.values == self.values[0]).all())

    def ends_as_it_begins(self) -> bool:
        first = self.values[0]
        last = self.values[-1]
        if self.is_rotation and first @ last < 0:
            last = -last
        return bool(np.abs(last - first).max() <= _SAME_VALUE * np.abs(self.values).max())


def read_sampler(
    entry: Entry, accessors: Accessors, width: int | None, *, is_rotation: bool = False
) -> Sampler:
    """Each value has `width` numbers, or with `None` as many as the accessor's type."""
    interpolation = entry.choice("interpolation", _INTERPOLATIONS, "LINEAR")
    times = accessors.read(entry, "input", [1])[:, 0].astype(np.float64)
    if not len(times):
        raise entry.error("its input has no keyframes")
    if not np.isfinite(times).all() or (np.diff(times) < 0).any():
        raise entry.error("the times of its input must be finite, and must not run backward")
    rows: NDArray[Any] = accessors.read(entry, "output", range(1, 5))
    width = width or rows.shape[1]
    parts = 3 if interpolation == "CUBICSPLINE" else 1
    if rows.shape[1] not in (1, width) or rows.size != len(times) * parts * width:
        raise entry.error(
            f"its {len(times):,} {interpolation} keyframes need {len(times) * parts:,} values of "
            f"{width} numbers, but its output has {len(rows):,} elements of {rows.shape[1]}"
        )
    accessors.storage.reserve(rows.size, entry)
    keys = (as_fractions(rows) if is_rotation else rows).astype(np.float64)
    if not np.isfinite(keys).all():
        raise entry.error("the values of its output must be finite")
    sampler = Sampler(times, keys.reshape(-1, parts, width), interpolation, is_rotation)
    if is_rotation and not sampler.values.any(axis=1).all():
        raise entry.error("a rotation in its output is 0 0 0 0")
    return sampler


class Samplers:
    """Some with one interpolation and width, sampled at once, since a file may have thousands."""

    def __init__(self, samplers: Sequence[Sampler]) -> None:
        counts = np.array([len(each.times) for each in samplers])
        self._interpolation = samplers[0].interpolation
        self._is_rotation = samplers[0].is_rotation
        self._times = np.concatenate([each.times for each in samplers])
        self._keys = np.concatenate([each.keys for each in samplers])
        self._lasts = np.cumsum(counts) - 1
        self._firsts = self._lasts + 1 - counts
        self._numbers = np.arange(len(samplers))
        # Complex numbers sort by their real part first, so one search serves all.
        self._order = np.repeat(self._numbers, counts) + 1j * self._times

    def at(self, time: float) -> NDArray[np.float64]:
        """A row for each. It holds its first value before its first key, and its last after."""
        found = self._order.searchsorted(self._numbers + 1j * time * (1 + _SAME_TIME), "right")
        before = np.maximum(found - 1, self._firsts)
        after = np.minimum(found, self._lasts)
        start = self._keys[before]
        if self._interpolation == "STEP":
            return np.asarray(start[:, 0])
        end = self._keys[after]
        span = (self._times[after] - self._times[before])[:, None]
        elapsed = (time - self._times[before])[:, None]
        share = np.divide(elapsed, span, out=np.zeros_like(span), where=span > 0).clip(0, 1)
        if self._interpolation == "CUBICSPLINE":
            return hermite(start[:, 1], span * start[:, 2], end[:, 1], span * end[:, 0], share)
        if self._is_rotation:
            return _slerp(start[:, 0], end[:, 0], share)
        return np.asarray(start[:, 0] + share * (end[:, 0] - start[:, 0]))


def _slerp(
    start: NDArray[np.float64], end: NDArray[np.float64], share: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The short way. Quantised quaternions are only near unit length."""
    start = start / np.linalg.norm(start, axis=1, keepdims=True)
    end = end / np.linalg.norm(end, axis=1, keepdims=True)
    end = np.where(np.vecdot(start, end)[:, None] < 0, -end, end)
    half_chord = np.linalg.norm(end - start, axis=1, keepdims=True) / 2
    angle = 2 * np.arcsin(half_chord) / np.pi
    # With sinc for the sines, no angle is too small.
    weight = share * np.sinc(share * angle) / np.sinc(angle)
    rest = (1 - share) * np.sinc((1 - share) * angle) / np.sinc(angle)
    return np.asarray(np.where(half_chord > 0, rest * start + weight * end, start))
