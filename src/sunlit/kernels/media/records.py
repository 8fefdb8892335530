"""The buffers that hold solids and panes."""

from sunlit.compiler.language import Buffer, Flag, resources, struct
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.vectors import Vec3

SOLIDS = Flag("solids that paths can be inside")
PANES = Flag("thin walls and flat panes, which shadow rays cross")
SHEETS = Flag("panes that are a little rough")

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
