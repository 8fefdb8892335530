"""Cutting the places that paths have been to into cells. The tree is built by serial code."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, struct
from sunlit.kernels.learning.cells import cell_at, coordinate, position_of
from sunlit.kernels.learning.records import NOWHERE, Note, Place, Split
from sunlit.kernels.maths.scalars import NONE, ratio

_DEEPEST = 30
# The variance of a normal, or of another trait, counts this much beside an axis's share of that of
# the position. So the sides of a wall part at once, and the faces of a corner soon after.
_TRAITS = 4.0


@struct
class Span:
    """The places under a node."""

    first: int
    end: int
    depth: int
    district: int  # A node that holds a few cells, which lend each other their statistics.


@resources
class Partition:
    places: Buffer[Place]  # They are reordered.
    cell_size: int  # The most places in a cell.
    district_size: int
    splits: Buffer[Split]
    spans: Buffer[Span]  # For each split.
    districts: Buffer[int]  # For each cell.
    counts: Buffer[int]  # Of splits, and of cells.


@resources
class Filing:
    splits: Buffer[Split]
    notes: Buffer[Note]
    cells: Buffer[int]


@kernel
def build_partition(tree: Partition) -> None:
    tree.spans[0] = Span(0, len(tree.places), 0, 0)
    node = 0
    nodes = 1
    cells = 0
    while node < nodes:
        span = tree.spans[node]
        size = span.end - span.first
        split = Split(0, 0.0, NONE)
        middle = span.first
        if size > tree.cell_size and span.depth < _DEEPEST and nodes + 2 <= len(tree.splits):
            split = _widest_split(tree.places, span, nodes)
            middle = _divide(tree.places, span, split)
        if span.first < middle < span.end:
            is_large = size > tree.district_size
            depth = span.depth + 1
            tree.splits[node] = split
            tree.spans[nodes] = Span(span.first, middle, depth, node if is_large else span.district)
            tree.spans[nodes + 1] = Span(middle, span.end, depth, tree.spans[nodes].district)
            nodes += 2
        else:
            tree.splits[node] = Split(0, 0.0, ~cells)
            tree.districts[cells] = span.district
            cells += 1
        node += 1
    tree.counts[0] = nodes
    tree.counts[1] = cells


@kernel
def file_notes(filing: Filing) -> None:
    for index in parallel(len(filing.notes)):
        filing.cells[index] = cell_at(filing.splits, filing.notes[index].observation.place)


@kernel
def _widest_split(places: Buffer[Place], span: Span, child: int) -> Split:
    origin = places[span.first]
    sums = NOWHERE
    squares = NOWHERE
    for index in range(span.first, span.end):
        offset = places[index] - origin
        sums += offset
        squares += offset * offset
    mean = sums / (span.end - span.first)
    variance = squares / (span.end - span.first) - mean * mean
    spatial = position_of(variance)
    scale = ratio(1.0, spatial.x + spatial.y + spatial.z)
    best = 0
    widest = 0.0
    for axis in range(8):
        width = coordinate(variance, axis) * (scale if axis < 3 else _TRAITS)
        if width > widest:
            best = axis
            widest = width
    return Split(best, coordinate(origin + mean, best), child)


@kernel
def _divide(places: Buffer[Place], span: Span, split: Split) -> int:
    """Lomuto's partition, with no branch to mispredict."""
    middle = span.first
    for index in range(span.first, span.end):
        place = places[index]
        places[index] = places[middle]
        places[middle] = place
        middle += int(coordinate(place, split.axis) < split.threshold)
    return middle
