"""The nodes of our own BVH: eight boxes in 80 bytes, after Ylitie et al. (2017).

A child's box is rounded outward to a grid of 256 planes along each axis. Its slot tells where it
lies: bit 0, 1 or 2 of the slot's number is set for the upper side in x, y or z. So a ray knows from
its signs alone which children are the nearer.

A link is the index of a node, or the complement of the index of the first leaf of a run.
"""

from sunlit.compiler.language import float_from_bits, kernel, struct, uint
from sunlit.kernels.maths.vectors import Vec3

SLOTS = 8
TO_LEAVES = 128
"""Is added to the offset of a run of leaves."""


@struct
class Bytes:
    """One for each slot."""

    low: uint
    high: uint


@struct
class Planes:
    x: Bytes
    y: Bytes
    z: Bytes


@struct
class WideNode:
    origin: Vec3  # Of the grid.
    header: uint  # The exponent of the grid's spacing along each axis, and a bit for each child.
    first_node: int
    first_leaf: int
    offsets: Bytes  # Of each child, from one of those two.
    lower: Planes
    upper: Planes


NO_BYTES = Bytes(uint(0), uint(0))
NO_PLANES = Planes(NO_BYTES, NO_BYTES, NO_BYTES)


@kernel
def filled_slots(node: WideNode) -> int:
    return int(node.header >> 24)


@kernel
def spacing_of(node: WideNode) -> Vec3:
    return Vec3(
        _power_of_two(node.header),
        _power_of_two(node.header >> 8),
        _power_of_two(node.header >> 16),
    )


@kernel
def link_at(node: WideNode, slot: int) -> int:
    word = node.offsets.low if slot < 4 else node.offsets.high
    offset = int(word >> 8 * (slot & 3) & 255)
    return (
        node.first_node + offset if offset < TO_LEAVES else ~(node.first_leaf + offset - TO_LEAVES)
    )


@kernel
def with_byte(others: Bytes, slot: int, value: int) -> Bytes:
    """For a slot whose byte is still zero."""
    word = uint(value) << 8 * (slot & 3)
    if slot < 4:
        return Bytes(others.low | word, others.high)
    return Bytes(others.low, others.high | word)


@kernel
def _power_of_two(exponent: uint) -> float:
    """From the lowest byte, which has a float's bias."""
    return float_from_bits((exponent & 255) << 23)
