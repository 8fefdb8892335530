"""Rounding the boxes of a wide node's children outward, to its grid."""

from dataclasses import replace

from sunlit.compiler.language import Buffer, float_bits, floor, kernel, mad, resources, uint
from sunlit.kernels.geometry.wide_nodes import (
    NO_PLANES,
    SLOTS,
    Planes,
    WideNode,
    filled_slots,
    spacing_of,
    with_byte,
)
from sunlit.kernels.maths.boxes import EMPTY_BOX, Box, union
from sunlit.kernels.maths.vectors import Vec3

_LAST_PLANE = 255
_SPANNED = 254.9  # Of the grid's cells, by the node's box. The rest allows for rounding.


@resources
class Joint:
    """A node, and the boxes of its children."""

    node: Buffer[WideNode]
    boxes: Buffer[Box]


@kernel
def fit_joint(joint: Joint) -> None:
    joint.node[0] = with_boxes(joint.node[0], joint.boxes)


@kernel
def box_of_all(node: WideNode, boxes: Buffer[Box]) -> Box:
    """`boxes` has one for each slot that is filled."""
    whole = EMPTY_BOX
    for slot in range(SLOTS):
        if filled_slots(node) >> slot & 1 != 0:
            whole = union(whole, boxes[slot])
    return whole


@kernel
def with_boxes(node: WideNode, boxes: Buffer[Box]) -> WideNode:
    whole = box_of_all(node, boxes)
    size = whole.upper - whole.lower
    exponents = _exponent(size.x) | _exponent(size.y) << 8 | _exponent(size.z) << 16
    node = replace(node, origin=whole.lower, header=uint(filled_slots(node)) << 24 | exponents)
    spacing = spacing_of(node)
    lower = NO_PLANES
    upper = NO_PLANES
    for slot in range(SLOTS):
        if filled_slots(node) >> slot & 1 != 0:
            lower = _with_corner(lower, slot, boxes[slot].lower, node.origin, spacing, -1.0)
            upper = _with_corner(upper, slot, boxes[slot].upper, node.origin, spacing, 1.0)
    return replace(node, lower=lower, upper=upper)


@kernel
def _exponent(size: float) -> uint:
    """Of the first power of two above the least spacing that would do."""
    return min((float_bits(size / _SPANNED) >> 23 & 255) + 1, uint(254))


@kernel
def _with_corner(
    planes: Planes, slot: int, corner: Vec3, origin: Vec3, spacing: Vec3, outward: float
) -> Planes:
    return Planes(
        with_byte(planes.x, slot, _plane(corner.x, origin.x, spacing.x, outward)),
        with_byte(planes.y, slot, _plane(corner.y, origin.y, spacing.y, outward)),
        with_byte(planes.z, slot, _plane(corner.z, origin.z, spacing.z, outward)),
    )


@kernel
def _plane(x: float, origin: float, spacing: float, outward: float) -> int:
    """The nearest, unless that is inside. Its product is exact, so fusing changes nothing."""
    plane = floor((x - origin) / spacing + 0.5)
    if outward * mad(plane, spacing, origin) < outward * x:
        plane += outward
    return max(0, min(int(plane), _LAST_PLANE))
