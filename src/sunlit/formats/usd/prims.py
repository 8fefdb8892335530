"""Reading a prim's attributes and primvars as plain numbers, and speaking of it in messages."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pxr import UsdGeom

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.sources import excerpt
from sunlit.formats.usd.timing import Moment


class Messages:
    """A stage's warnings. Each cause is told once, of the first prim that has it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.told: set[str] = set()


class Primvar(NamedTuple):
    """A row of `values` for each element that its `interpolation` counts."""

    values: NDArray[np.floating[Any]]
    interpolation: str


class Prim:
    def __init__(self, usd: Any, messages: Messages) -> None:
        self.usd = usd
        self._messages = messages

    def __str__(self) -> str:
        return f"{self._messages.path}: {excerpt(str(self.usd.GetPath()))}"

    def other(self, usd: Any) -> "Prim":
        return Prim(usd, self._messages)

    def error(self, cause: str) -> SceneError:
        return SceneError(f"{self}: {cause}")

    def warn(self, cause: str) -> None:
        if cause not in self._messages.told:
            self._messages.told.add(cause)
            warnings.warn(f"{self}: {cause}", SceneWarning, stacklevel=2)

    @property
    def original(self) -> Any:
        """The same path for all the instances of one prim."""
        usd = self.usd
        return (usd.GetPrimInPrototype() if usd.IsInstanceProxy() else usd).GetPath()

    def has(self, name: str) -> bool:
        """Whether the stage gives the attribute a value, and not just its schema."""
        attribute = self.usd.GetAttribute(name)
        return bool(attribute and attribute.HasAuthoredValue())

    def get(self, now: Moment, name: str, default: Any = None) -> Any:
        value = now.get(self.usd.GetAttribute(name))
        return default if value is None else value

    def number(self, now: Moment, name: str, default: float = 0.0) -> float:
        value = self.get(now, name, default)
        if not isinstance(value, int | float) or np.isnan(value):
            raise self.error(f"{name} must be a number, not {excerpt(str(value))}")
        return float(value)

    def array(self, now: Moment, name: str, dtype: DTypeLike, *row: int) -> NDArray[Any]:
        """With this shape of a row. It has no rows if there is no value."""
        value = self.get(now, name, ())
        is_empty = hasattr(value, "__len__") and not len(value)
        found = np.zeros((0, *row), dtype) if is_empty else np.asarray(value)
        if (
            not found.ndim
            or found.shape[1:] != row
            or not np.can_cast(found.dtype, dtype, "same_kind")
        ):
            raise self.error(f"{name} has the wrong type")
        return found.astype(dtype, copy=False)

    def points(self, now: Moment) -> NDArray[np.float64]:
        """Between two samples they follow any velocities, since their number may change."""
        points = self.array(now, "points", np.float64, 3)
        if self.has("velocities") and self.usd.GetAttribute("points").ValueMightBeTimeVarying():
            schema = UsdGeom.PointBased(self.usd)
            moved = now.watch(lambda time: schema.ComputePointsAtTime(time, time))
            if len(moved) == len(points) > 0:
                return np.asarray(moved, np.float64)
        return points

    def primvar(self, now: Moment, name: str) -> Primvar | None:
        """From any attribute that can have an interpolation and indices, such as `normals`."""
        attribute = self.usd.GetAttribute(name)
        if (values := numbers_in(now.get(attribute), attribute)) is None:
            return None
        indices = self.array(now, f"{name}:indices", np.int64)
        if len(indices):
            if not 0 <= indices.min() <= indices.max() < len(values):
                self.warn(f"{excerpt(name)} is ignored: its indices are out of range")
                return None
            values = values[indices]
        usual = "constant" if name.startswith("primvars:") else "vertex"
        return Primvar(values, attribute.GetMetadata("interpolation") or usual)

    def own_or_primvar(self, name: str) -> str:
        """`normals` and `widths` give way to primvars of the same names."""
        return f"primvars:{name}" if self.has(f"primvars:{name}") else name

    def fitted(self, name: str, primvar: Primvar | None, counts: dict[str, int]) -> Primvar | None:
        """Unless it has not as many rows as `counts` gives for its interpolation."""
        if primvar is None or len(primvar.values) == counts.get(primvar.interpolation):
            return primvar
        if len(primvar.values) == 1 or primvar.interpolation == "constant":
            return Primvar(primvar.values[:1].repeat(counts["uniform"], axis=0), "uniform")
        self.warn(
            f"{excerpt(name)} is ignored: it has the wrong number of values for the interpolation "
            f"{excerpt(primvar.interpolation)}"
        )
        return None


def numbers_in(value: Any, attribute: Any) -> NDArray[np.float32] | None:
    """An attribute's value as rows, if it is made of numbers."""
    if value is None:
        return None
    found = np.asarray(value)
    if not found.size or found.dtype.kind not in "fiub":
        return None
    rows = len(found) if attribute.GetTypeName().isArray and found.ndim else 1
    return found.reshape(rows, -1).astype(np.float32, copy=False)
