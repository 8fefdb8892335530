"""The buffers that hold solids, media and panes."""

from sunlit.compiler.language import Buffer, Flag, resources, struct
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec3

SOLIDS = Flag("solids that paths can be inside", feature="glass")
PANES = Flag("thin walls and flat panes, which shadow rays cross", feature="windows")
SHEETS = Flag("panes that are a little rough")
MEDIA = Flag("media that paths can be in", feature="media")
GRIDS = Flag("media whose density varies", feature="volumes")
GLOWING_MEDIA = Flag("media that emit")
STATED_SIDES = Flag("surfaces that name the media on both of their sides")
LIT_STRETCHES = Flag("media in which each ray is sampled for light")

VACUUM = 0
HAZE = 1
"""The row of `Media.table` that fills the scene."""
CELL_MARGIN = 1 / 256
"""A cell's bounds hold up to this share of its side beyond it."""

BENDS = -2
"""In `Media.panes`: the face is no part of a flat pane."""
SMOOTH = -1
"""It is a face of a smooth, flat, solid pane. From 0 up, an entry is the number of its `Sheet`."""


@struct
class Solid:
    """Where solids overlap, the one in the higher row fills the overlap."""

    box: Box
    length: float  # From end to end, also if it is a coiled fibre.
    index: float
    absorption: Vec3
    is_miswound: bool  # Its faces' fronts do not tell inside from outside.
    is_bare: bool  # It is no glass. It holds a medium, and hides no faces.
    medium: int
    object: int  # The first of those that bound it.


@struct
class Sides:
    """An object's media. If the exterior is `NONE`, the solids around a point say what fills it."""

    interior: int
    exterior: int


@struct
class Medium:
    extinction: Vec3
    anisotropy: float
    scattering: Vec3
    volume: int  # That scales it, or `NONE`.
    emission: Vec3
    ceiling: float  # There is none of it at a greater height.
    has_z_up: bool
    is_vacuum: bool
    is_lit_along: bool  # See `transport.in_scattering`.


@struct
class Grid:
    """Voxels in the order [z, y, x, channel]. It has no channels if it is not there."""

    size: Vec3
    first: int
    channels: int


@struct
class Volume:
    corner: Vec3
    inverse: Frame  # From the world to its unit cube.
    cells: Vec3  # How many there are along each axis.
    first_cell: int
    density: Grid
    first_stop: int
    stops: int
    is_nearest: bool
    carrier: int  # The moving object that it fills, or `NONE`.
    color: Grid
    emission: Grid


@struct
class Cell:
    """Bounds on a block of a volume's voxels."""

    majorant: float  # Of extinction. It is higher where it must find the glow of a thin gas.
    residual: float  # The majorant of what the density adds to its `least`.
    least: float
    clearance: float  # If it is empty, how many cells all around it are too.


@struct
class Stop:
    """Of a transfer function."""

    value: float
    density: float
    color: Vec3


@struct
class Fate:
    """What becomes of light on its way through a medium."""

    distance: float  # At which it scatters; infinite if it does not.
    weight: Vec3
    glow: Vec3  # What it has gathered on the way.


@struct
class Sheet:
    """Slightly rough faces of one material, in the plane `normal`.p + `offset` = 0."""

    box: Box
    normal: Vec3  # Out of the solid, unless it is thin.
    offset: float
    alpha: float
    index: float
    is_thin: bool
    is_ggx: bool


@resources
class Media:
    solids: Buffer[Solid]
    panes: Buffer[int]  # For each stored triangle, or empty if all would be `BENDS`.
    sheets: Buffer[Sheet]
    table: Buffer[Medium]
    sides: Buffer[Sides]  # For each object, if there are `STATED_SIDES`.
    volumes: Buffer[Volume]
    voxels: Buffer[float]
    cells: Buffer[Cell]
    stops: Buffer[Stop]
