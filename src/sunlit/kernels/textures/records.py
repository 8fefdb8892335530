"""The buffers that hold texture graphs and images."""

import enum

from sunlit.compiler.language import Buffer, Flag, resources, struct, uint
from sunlit.kernels.maths.vectors import Vec4

TEXTURES = Flag("textures")


class Storage(enum.IntEnum):
    BYTE = 0
    SHORT = 1
    HALF = 2
    FLOAT = 3


@struct
class Image:
    """One MIP level, by rows from the top. The coarser levels follow it in the table."""

    start: int  # In words.
    width: int
    height: int
    coarser_levels: int
    storage: int
    channels: int  # 1 or 4.
    is_srgb: bool


class Wrap(enum.IntEnum):
    REPEAT = 0
    CLAMP = 1
    MIRROR = 2


class Coordinates(enum.IntEnum):
    UV = 0
    SECOND_UV = 1
    POSITION = 2


@struct
class Lookup:
    """How to read an image. `s` and `t` are affine forms on the coordinates; t runs down."""

    s: Vec4
    t: Vec4
    coordinates: int
    image: int  # With `tiles`, the start of a UDIM set in the table of tiles.
    tiles: int
    wrap_s: int
    wrap_t: int
    is_nearest: bool
    is_filtered: bool


class Opcode(enum.IntEnum):
    CONSTANT = 0  # value
    IMAGE = 1  # Lookup number a.
    VERTEX_COLOR = 2
    CHECKER = 3  # 0 or 1, by the parity of the cell of position * value.w + value.xyz.
    MIX = 4  # From a to b by c.
    MULTIPLY = 5  # a * b
    RAMP = 6  # (a - value.x) * value.y + value.z, kept within 0 and 1.
    CHANNEL = 7  # a . value, in all channels.
    RETURN = 8  # a


@struct
class Instruction:
    opcode: int
    target: int
    a: int
    b: int
    c: int
    value: Vec4


@resources
class Textures:
    """A texture is known by the index of its first instruction."""

    code: Buffer[Instruction]
    lookups: Buffer[Lookup]
    tiles: Buffer[int]
    images: Buffer[Image]
    texels: Buffer[uint]
