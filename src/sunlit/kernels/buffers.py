"""Everything that the integrator reads: each buffer, and the layout of its elements.

The `pack` layer fills these in. Flags say which kinds of thing a scene holds, so that the code
for the others is left out.
"""

import enum

from sunlit.compiler.language import Address, Buffer, Flag, resources, struct, uint
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec2, Vec3

GLOSSY = Flag("GGX materials")

NONE = -1
"""An index that points at nothing."""


# Geometry


@struct
class Vertex:
    position: Vec3
    normal: Vec3  # Zero makes the triangles around it flat.
    uv: Vec2


@struct
class Triangle:
    """Counter-clockwise from the front."""

    a: int
    b: int
    c: int
    object: int


@struct
class Object:
    material: int
    first_primitive: int
    first_light: int  # Each primitive of a glowing object is a light, in order.


@resources
class Geometry:
    vertices: Buffer[Vertex]
    triangles: Buffer[Triangle]
    objects: Buffer[Object]
    first_hidden: int  # Camera rays pass through the triangles from here on.


@resources
class Tracer:
    """Embree's entry points for one packet width, and their arguments."""

    intersect: Address
    occluded: Address
    scene: Address
    coherent: Address
    incoherent: Address


# Materials


class MaterialKind(enum.IntEnum):
    DIFFUSE = 0
    KISS = 1


@struct
class Material:
    """The inputs of every kind of material. Each kind reads those that it has."""

    kind: int
    color: Vec3
    metallic: float
    roughness: float
    anisotropy: float
    specular: float
    specular_tint: float
    clearcoat: float
    clearcoat_roughness: float
    sheen: float
    sheen_tint: float


# Lights


@struct
class Light:
    radiance: Vec3
    primitive: int
    leaf: int  # Its place among the light tree's leaves, from the left.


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


@resources
class Lights:
    sources: Buffer[Light]
    tree: Buffer[LightNode]


@resources
class World:
    geometry: Geometry
    materials: Buffer[Material]
    lights: Lights


# The camera and the settings


class Strategy(enum.IntEnum):
    """How paths find light."""

    MIS = 0
    MATERIALS = 1
    LIGHTS = 2


@struct
class Camera:
    position: Vec3
    axes: Frame
    half_size: Vec2  # Of the picture, at unit distance.
    width: int
    height: int
    near: float
    far: float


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


# Work and results


@struct
class Assignment:
    """A run of samples for one pixel. Pixels count along rows, from the top left."""

    pixel: int
    first_sample: int
    samples: int


@struct
class Tally:
    """Sums over samples. All but the counts are weighted by the filter's sign."""

    radiance: Vec3
    weight: float
    coverage: float
    rays: int
    nonfinite: int


@resources
class Work:
    assignments: Buffer[Assignment]
    tallies: Buffer[Tally]
