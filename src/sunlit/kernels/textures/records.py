"""The buffers that hold texture graphs and images."""

import enum

from sunlit.compiler.language import Address, Buffer, resources, struct, uint
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec3, Vec4


class Storage(enum.IntEnum):
    BYTE = 0
    SHORT = 1
    HALF = 2
    FLOAT = 3


@struct
class Image:
    """One MIP level, by rows from the top. The coarser levels follow it in the table."""

    start: int  # In words. If it is paged, the complement of its first page's number.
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
    BLACK = 3  # A lookup clamps, and a further step darkens it.


class Coordinates(enum.IntEnum):
    UV = 0
    SECOND_UV = 1
    POSITION = 2
    NORMAL = 3


@struct
class Lookup:
    """How to read an image. `s` and `t` are affine forms on the coordinates; t runs down."""

    s: Vec4
    t: Vec4
    coordinates: int
    image: int  # With `tiles`, the start of a UDIM set in `Textures.tables`.
    tiles: int
    wrap_s: int
    wrap_t: int
    is_nearest: bool
    is_filtered: bool


@struct
class Cell:
    """The texels of one face in an atlas."""

    left: int
    top: int
    width: int
    height: int


@struct
class Space:
    """An object's `to_world`, at time 0."""

    origin: Vec3
    axes: Frame
    inverse: Frame


@struct
class Operand:
    register: int  # Or `NONE` for the constant.
    constant: Vec4


@struct
class Instruction:
    operation: int  # Its kernel's place in `OPERATIONS`.
    target: int  # A register, or `NONE` for the texture's result.
    first_operand: int
    operands: int


@struct
class Quad:
    """Sixteen bytes. No texel lies in two, and 32-bit indices reach 32 GiB of them."""

    a: uint
    b: uint
    c: uint
    d: uint


@resources
class Pages:
    """Each device has its own; see `pages`.

    `table` has, for each page from 1 on, its frame's number plus one, or `ABSENT` or `WANTED`.
    Before those comes the first page that was wanted, or 0.
    """

    table: Buffer[int]
    pool: Buffer[Quad]
    fetch: Address  # Takes a page and a place, and gives the `Quad` that is there.


@resources
class Textures:
    """A texture is known by the index of its first instruction."""

    code: Buffer[Instruction]
    operands: Buffer[Operand]
    lookups: Buffer[Lookup]
    tables: Buffer[int]  # The permutation and shaders' tables, and each UDIM set's images.
    cells: Buffer[Cell]
    spaces: Buffer[Space]  # The world's, and then each object's if a texture reads them.
    images: Buffer[Image]
    texels: Buffer[uint]
    pages: Pages
    faults: Buffer[int]  # One number; see `shaders`.
    origin: Vec3  # Of the kernels' coordinates, in the scene's.
