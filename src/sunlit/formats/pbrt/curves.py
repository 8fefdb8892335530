"""Shape "curve". A file has a statement for each strand, and those that are alike become one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.numbers import count_numbers, read_numbers, without_comments
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.scanner import Parameter
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.materials import Material
from sunlit.scene.shapes import Curves
from sunlit.scene.transforms import Matrix

_VARYING = {"P", "N", "width", "width0", "width1"}
_NUMBER = "float", "integer"

# The four Bézier points of a span, by its own control points.
_RAISED = np.array([[3, 0, 0], [1, 2, 0], [0, 2, 1], [0, 0, 3]]) / 3
_TO_BEZIER = {
    ("bezier", 2): _RAISED,
    ("bezier", 3): np.eye(4),
    ("bspline", 2): _RAISED @ np.array([[1, 1, 0], [0, 2, 0], [0, 1, 1]]) / 2,
    ("bspline", 3): np.array([[1, 4, 1, 0], [0, 4, 2, 0], [0, 2, 4, 0], [0, 1, 4, 1]]) / 6,
}


@dataclass(frozen=True, eq=False, slots=True)
class Strands:
    """The control points of cubic Bézier curves. `along` runs from 0 to 1 over each strand."""

    points: NDArray[np.float64]
    radii: NDArray[np.float32]
    along: NDArray[np.float32]
    counts: NDArray[np.int32]

    @classmethod
    def joined(cls, parts: Sequence["Strands"]) -> "Strands":
        return cls(*(np.concatenate([getattr(each, f) for each in parts]) for f in cls.__slots__))

    def curves(self, material: Material, *, has_uvs: bool) -> Curves:
        uvs = np.column_stack([self.along, np.full_like(self.along, 0.5)]) if has_uvs else None
        return Curves(self.points, self.radii, self.counts, material, "bezier", uvs=uvs)


class Strand(NamedTuple):
    shape: Definition
    to_world: Matrix


def form_of(shape: Definition) -> Hashable:
    """The same for all the curves that can be read together."""
    wording = [
        (kind, name, name in _VARYING or bytes(text))
        for kind, name, text, _, _ in shape.parameters.values()
    ]
    return id(shape.inherited), *wording


def read_strands(strands: Sequence[Strand], first: Parameters) -> Strands:
    """In their places. They have one form, and `first` has the parameters of the first."""
    first.ignore("splitdepth", "N")
    first.choice("type", ("flat", "cylinder", "ribbon"), "flat")
    basis = first.choice("basis", ("bezier", "bspline"), "bezier")
    if (degree := first.integer("degree", 3)) not in (2, 3):
        raise first.error("degree", f"must be 2 or 3, not {degree}")
    if (given := first.find("P", "point3")) is None:
        raise first.error("P", "is missing")
    numbers, sizes = _column(strands, given)
    stride = degree if basis == "bezier" else 1
    spans, rest = np.divmod(sizes - 3 * (degree + 1 - stride), 3 * stride)
    if rest.any() or spans.min() < 1:
        counts = ", ".join(str(degree + 1 + stride * each) for each in range(3))
        raise given.error(f"must have {counts} or so on points for a {basis} of degree {degree}")
    if np.abs(numbers).max() > MAX_COORDINATE:
        raise given.error(f"must be within ±{MAX_COORDINATE:g}")
    width = _widths(strands, first, "width", np.ones(len(strands)))
    root, tip = (_widths(strands, first, name, width) for name in ("width0", "width1"))

    counts = 3 * spans + 1
    owners = np.repeat(np.arange(len(strands)), counts)
    places = np.arange(len(owners)) - _starts(counts)[owners]
    span = np.minimum(places // 3, spans[owners] - 1)
    controls = (_starts(sizes // 3)[owners] + stride * span)[:, None] + np.arange(degree + 1)
    weights = _TO_BEZIER[basis, degree][places - 3 * span]
    points = np.einsum("nk,nki->ni", weights, numbers.reshape(-1, 3)[controls])
    along = places / (counts - 1)[owners]
    radii = (root[owners] * (1 - along) + tip[owners] * along) / 2

    matrices = np.array([each.to_world for each in strands])
    linear = matrices[:, :3, :3]
    before = np.arange(len(owners)) - (places > 0)
    after = np.arange(len(owners)) + (places < (counts - 1)[owners])
    radii *= _widening(linear, owners, points[after] - points[before])
    points = np.einsum("nij,nj->ni", linear[owners], points) + matrices[owners, :3, 3]
    return Strands(points, radii.astype(np.float32), along.astype(np.float32), counts.astype("i4"))


def _widening(
    linear: NDArray[np.float64], owners: NDArray[np.intp], tangents: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The mean scale across each tangent. Where there is none, it is that of all directions."""
    volumes = np.abs(np.linalg.det(linear))[owners]
    lengths = np.linalg.norm(np.einsum("nij,nj->ni", linear[owners], tangents), axis=1)
    swept = volumes * np.linalg.norm(tangents, axis=1)
    areas = np.divide(swept, lengths, out=np.cbrt(volumes) ** 2, where=lengths > 0)
    return np.asarray(np.sqrt(areas))


def _starts(counts: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.cumsum(counts) - counts


def _widths(
    strands: Sequence[Strand], first: Parameters, name: str, default: NDArray[Any]
) -> NDArray[Any]:
    if (given := first.find(name, *_NUMBER)) is None:
        return default
    widths, sizes = _column(strands, given)
    if (sizes != 1).any() or widths.min() < 0:
        raise given.error("takes one number, from 0 up")
    return widths


def _column(strands: Sequence[Strand], first: Parameter) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """One parameter's numbers in all the strands, and how many each has."""
    given = (each.shape.parameters.get(first.name, first) for each in strands)
    texts = [without_comments(bytes(each.text)) for each in given]
    numbers = read_numbers(first._replace(text=b" ".join(texts)), np.float64)
    return numbers, count_numbers(texts, first.location)
