"""The buffers that hold lights."""

import enum

from sunlit.compiler.language import Buffer, Flag, resources, struct
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.kernels.textures.records import Image

ENVIRONMENT = Flag("an environment", feature="an environment")
PUNCTUAL = Flag(
    "lights that no ray can hit: points, spots, suns and intangible ones", feature="lamps or suns"
)
SUN_DISCS = Flag("suns that have an angle")
SPOT_FALLOFFS = Flag("spot lights whose falloff is not squared")
PATTERNED_LAMPS = Flag("point and spot lights with a pattern")
INTANGIBLE_LIGHTS = Flag("area lights that no ray meets")
PORTALS = Flag("an environment that shines through portals", feature="portals")
TEXTURED_LIGHTS = Flag("lights whose radiance is a texture", feature="textured lights")
COATED_LIGHTS = Flag("lights under a clear coat")
BEAMED_LIGHTS = Flag("area lights with a beam")
BURIED_LAMPS = Flag("lights inside things that scatter under their surfaces")

MILESTONE = 32


class LightKind(enum.IntEnum):
    TRIANGLE = 0
    SPHERE = 1
    LAMP = 2


@struct
class Light:
    radiance: Vec3
    kind: int
    primitive: int  # Of a lamp, its index.
    leaf: int  # Its place among the light tree's leaves, from the left.
    two_sided: bool
    is_tangible: bool
    texture: int  # Multiplies the radiance.
    coat: int  # A texture.
    beam: int  # A texture of directions about the normal.


@struct
class Punctual:
    """A light with no surface."""

    kind: int  # Its recipe's place in `PUNCTUAL_RECIPES`.
    first_slot: int
    pattern: int  # A texture of directions, or `NONE`.


@struct
class SunDisc:
    """The cone of directions toward a sun."""

    axis: Vec3
    depth: float  # One less the cosine of its half-angle; 0 if the sun has no size.
    radiance: Vec3
    is_visible: bool


@struct
class LightNode:
    """Bounds on a group of lights. A node's two children are neighbours."""

    centre: Vec3
    radius: float
    half_size: Vec3
    power: float
    axis: Vec3  # All normals are within the spread of this; zero if they face all ways.
    depth: float  # How far the lights reach behind the centre, along the axis.
    cos_spread: float
    sin_spread: float
    first_leaf: int
    child: int  # The first child; in a leaf, the complement of the light's index.


@struct
class Portal:
    """A parallelogram. The cross product of its sides points to where its light goes."""

    corner: Vec3
    first_side: Vec3
    second_side: Vec3


@resources
class Environment:
    """The distributions are over the patches between texel centres; empty if none is sampled."""

    image: Image
    scale: Vec3
    axes: Frame
    span: float  # The distance between the poles, in rows.
    top: float  # The upper pole's place among the rows of patches.
    is_visible: bool
    rows: Buffer[float]
    columns: Buffer[float]
    milestones: Buffer[float]  # Every `MILESTONE`th of each row's `columns`. They stay in cache.
    portals: Buffer[Portal]


@resources
class Lights:
    """A bulb is a lamp with a radius. The last of the geometry's spheres are the bulbs' bodies."""

    sources: Buffer[Light]
    tree: Buffer[LightNode]
    lamps: Buffer[Punctual]
    suns: Buffer[Punctual]
    discs: Buffer[SunDisc]  # For each sun.
    bulbs: Buffer[Punctual]  # Each as a lamp at the origin.
    slots: Buffer[Vec4]
    environment: Environment
