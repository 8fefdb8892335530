"""An order of boxes in which neighbours of like size come together."""

from sunlit.compiler.language import float_bits, float_from_bits, floor, kernel, struct, uint
from sunlit.kernels.maths.boxes import Box, centre
from sunlit.kernels.maths.vectors import largest


@struct
class SortKey:
    """As one 64-bit number, it puts larger members first, and neighbours together."""

    low: uint
    high: uint


@kernel
def sort_key(box: Box) -> SortKey:
    """Its class of size, in steps of 16, and then Morton's code in cells of that size."""
    size_class = min(31, max(1, int(float_bits(largest(box.upper - box.lower)) >> 25) - 16))
    cells = centre(box) / float_from_bits(uint(size_class + 16) << 25)
    x = _cell(cells.x)
    y = _cell(cells.y)
    z = _cell(cells.z)
    high = uint(31 - size_class) << 27 | _interleave(x >> 10, y >> 10, z >> 10)
    return SortKey(_interleave(x & 1023, y & 1023, z & 1023), high)


@kernel
def _cell(coordinate: float) -> uint:
    """Nineteen bits. Space repeats beyond them, which only loosens the tree."""
    return uint(int(floor(coordinate)) + 0x40000) & 0x7FFFF


@kernel
def _interleave(x: uint, y: uint, z: uint) -> uint:
    return _spread(x) << 2 | _spread(y) << 1 | _spread(z)


@kernel
def _spread(bits: uint) -> uint:
    """Put two zeros before each of ten bits."""
    bits = (bits | bits << 16) & 0x030000FF
    bits = (bits | bits << 8) & 0x0300F00F
    bits = (bits | bits << 4) & 0x030C30C3
    return (bits | bits << 2) & 0x09249249
