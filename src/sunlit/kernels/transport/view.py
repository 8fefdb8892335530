"""The camera and the settings of one render."""

import enum

from sunlit.compiler.language import Buffer, Flag, resources, struct, uint
from sunlit.kernels.geometry.records import Key
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec2, Vec3

REGULARIZED = Flag("each bounce roughens the later ones")
PROBE = Flag("the first surface is reported, not lit", feature="passes")
IMMERSED = Flag("the camera may be inside a solid")
CAMERA_MOTION = Flag("the camera moves while its shutter is open", feature="motion blur")


class Strategy(enum.IntEnum):
    """How paths find light."""

    MIS = 0
    MATERIALS = 1
    LIGHTS = 2


class Quantity(enum.IntEnum):
    """What a `PROBE` reports."""

    OPENNESS = 0
    ABSOLUTE_NORMAL = 1
    NORMAL = 2
    ALBEDO = 3
    POSITION = 4
    IDENTITY = 5  # The object's index plus one, and the depth.
    PRIMITIVE = 6  # Its number, in two parts.
    BARYCENTRICS = 7


@struct
class Camera:
    """As it is half way through the exposure."""

    position: Vec3
    axes: Frame
    half_size: Vec2  # Of the picture: at unit distance or, if it is orthographic, anywhere.
    shift: Vec2  # Of the picture's centre, in the same units.
    width: int
    height: int
    near: float
    far: float
    aperture_radius: float
    focus_distance: float
    is_orthographic: bool
    reach: float  # A ray from it has left all solids that it may be in, after this distance.


@struct
class FilterCell:
    """A stretch of a pixel filter's profile. All cells are equally likely."""

    start: float
    width: float
    sign: float


@resources
class View:
    camera: Camera
    filter: Buffer[FilterCell]
    seed: uint
    max_depth: int
    strategy: int
    is_plain: bool  # Shadow rays stop at glass, and no photons are traced.
    is_direct_only: bool  # Only mirrors and glass pass on indirect light.
    regularization: float
    is_transparent: bool  # The camera sees a page in place of the sky.
    page: Vec3  # Its colour.
    has_page_behind_glass: bool
    is_sky_hidden: bool
    quantity: int
    shutter: Vec2  # When it opens, and for how long.
    keys: Buffer[Key]  # Of the camera, if it moves.
