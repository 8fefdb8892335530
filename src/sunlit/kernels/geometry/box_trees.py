"""A tree over a sorted run of boxes, which needs no links and no stack.

The node for the `span` members from `start` on, where `span` is a power of two that divides
`start`, is at 2 * `start` + `span` - 1.
"""

from sunlit.compiler.language import Buffer, kernel
from sunlit.kernels.geometry.records import Run
from sunlit.kernels.maths.boxes import Box, touches


@kernel
def node_of(run: Run, start: int, span: int) -> int:
    return 2 * (run.first + start) + span - 1


@kernel
def next_touching(boxes: Buffer[Box], run: Run, start: int, box: Box) -> int:
    """The first member from `start` on whose box touches `box`, or else the run's count."""
    span = _widest_span(start, run.count)
    while start < run.count:
        if not touches(boxes[node_of(run, start, span)], box):
            start += span
            span = _widest_span(start, run.count)
        elif span == 1:
            break
        else:
            span >>= 1
    return start


@kernel
def _widest_span(start: int, end: int) -> int:
    room = end - start
    for step in range(5):
        room |= room >> (1 << step)
    aligned = start | (room - (room >> 1))
    return aligned & -aligned
