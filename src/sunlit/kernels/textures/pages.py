"""Reading texels that are in memory only while they are in use.

A level of a paged image is cut into pages of equal bytes, which take turns in the frames of a pool.
If a page is absent, a CPU waits for the host to read it. Other devices ask for it and go on with a
stand-in, and the host runs that launch again.
"""

from sunlit.compiler.language import Flag, call_packet, kernel, rarely, uint
from sunlit.kernels.textures.records import Image, Pages, Quad, Storage

PAGED = Flag("some images are paged", feature="paged textures")
WAITS = Flag("a lane that lacks a page waits for it")

PAGE_BITS = 14  # Of its bytes.
QUAD_BITS = 4
ABSENT = 0
WANTED = -1

_DULL = uint(0x38803880)  # Between 0 and 1 at any depth, so that stray paths soon end.
_STAND_IN = Quad(_DULL, _DULL, _DULL, _DULL)


def page_size(texel_bytes: int) -> tuple[int, int]:
    """The width and the height that `paged_texel` takes a page to have."""
    bits = PAGE_BITS - (texel_bytes.bit_length() - 1)
    return 1 << (bits + 1 >> 1), 1 << (bits >> 1)


@kernel
def paged_texel(pages: Pages, image: Image, x: int, y: int) -> Quad:
    """Its bytes come first."""
    size_bits = _texel_bits(image)
    width_bits = PAGE_BITS - size_bits + 1 >> 1
    height_bits = PAGE_BITS - size_bits >> 1
    columns = (image.width - 1 >> width_bits) + 1
    page = ~image.start + (y >> height_bits) * columns + (x >> width_bits)
    row = y & (1 << height_bits) - 1
    column = x & (1 << width_bits) - 1
    byte = (row << width_bits) + column << size_bits
    quad = _quad(pages, page, byte >> QUAD_BITS)
    first = quad.c if byte & 8 != 0 else quad.a
    second = quad.d if byte & 8 != 0 else quad.b
    word = second if byte & 4 != 0 else first
    return Quad(word >> 8 * (byte & 3), second, quad.c, quad.d)


@kernel
def _texel_bits(image: Image) -> int:
    """The logarithm of its bytes."""
    bits = 0 if image.storage == Storage.BYTE else 2 if image.storage == Storage.FLOAT else 1
    return bits if image.channels == 1 else bits + 2


@kernel
def _quad(pages: Pages, page: int, place: int) -> Quad:
    """No lane holds a frame's number while another waits, so the host may then reuse any frame."""
    entry = pages.table[page]
    quad = pages.pool[(max(entry - 1, 0) << PAGE_BITS - QUAD_BITS) + place]
    if rarely(entry <= ABSENT):
        if WAITS:
            request = Quad(uint(page), uint(place), uint(0), uint(0))
            return call_packet(pages.fetch, pages.fetch, request, pages.fetch)
        pages.table[page] = WANTED
        if pages.table[0] == 0:
            pages.table[0] = page
        return _STAND_IN
    return quad
