"""The buffers that hold shapes."""

from sunlit.compiler.language import Buffer, Flag, resources, struct
from sunlit.kernels.geometry.palettes import Palettes
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4

SHAPES = Flag("spheres and polyhedra", feature="spheres")
BULBS = Flag("point and spot lights that have a radius")
INSTANCES = Flag("instances", feature="instances")
MOTION = Flag("things that move while the shutter is open", feature="motion blur")
CURVES = Flag("curves", feature="curves")
COINCIDENT = Flag("faces that lie on one another")
LAYERED = Flag("stacks of faces that light passes through or shines from")
GAPS = Flag("meshes that hide what lies just behind them")


@struct
class Vertex:
    position: Vec3
    normal: Vec3  # Zero makes the triangles around it flat.
    uv: Vec2


@struct
class VertexExtra:
    color: Vec4
    second_uv: Vec2


@struct
class Triangle:
    """Counter-clockwise from the front."""

    a: int
    b: int
    c: int
    object: int


@struct
class Sphere:
    anchor: Vec3
    radius: float
    inward: Vec3
    object: int
    color: Vec4


@struct
class Plane:
    """Inside is where `normal`.p + `offset` is not positive."""

    normal: Vec3
    offset: float


@struct
class Polyhedron:
    first_plane: int
    planes: int
    object: int


@struct
class Segment:
    """Of a curve, from one of its points to the next."""

    point: int
    object: int


@resources
class Curves:
    points: Buffer[Vec4]  # W is the radius.
    segments: Buffer[Segment]
    extras: Buffer[VertexExtra]  # For each point, with its only UVs; or empty if none is textured.


@struct
class Key:
    """At a key, the stored point p is at `pivot` + `turn` (`stretch` p + `arm`)."""

    pivot: Vec3
    arc: float  # From this quaternion to the next, as a share of a great circle.
    turn: Vec4
    toward: Vec4  # The quaternion a quarter of the way round that circle.
    stretch: Frame
    arm: Vec3


@struct
class Motion:
    first_key: int
    steps: int  # From key to key; 0 if the object is at rest.
    instance: int  # The object's own, or `NONE`.
    is_hidden: bool  # From the camera.
    is_turning: bool
    reach: float  # The largest coordinate of its pivots, and its longest arm. They bound rounding.
    arm: float


@struct
class Instance:
    """A copy of a prototype's triangles or curves, as it is at time 0. It never mirrors."""

    position: Vec3
    object: int
    axes: Frame
    inverse: Frame
    prototype: int
    first_primitive: int


@struct
class Object:
    material: int
    first_primitive: int
    first_light: int  # Each primitive of a glowing object is a light, in order.
    first_tangent: int
    solid: int  # Its row in `Media.solids`, or `NONE`.
    reach: float  # A ray from it has by then left the solids around it; 0 if there are none.
    gap: float


@struct
class Run:
    """Members that share a tree of boxes; see `box_trees`."""

    first: int
    count: int


@struct
class Lift:
    """How many vanishing steps each side of an object's faces stands out of their stack.

    They add up to zero, except for a lamp that shines out of both sides of the stack.
    """

    front: int
    back: int


@resources
class Contacts:
    """Which faces may lie on others; see `stacks`. All is empty if none does.

    A cover (v, w) says that other faces may lie toward the direction d if v.d + w is positive.
    If w is `BESIDE_INSTANCES`, those of an instance may too, on either side.
    """

    covers: Buffer[Vec4]  # For each primitive.
    meets_others: Buffer[bool]  # For each instance, as far as its box tells.
    lifts: Buffer[Lift]  # For each object.
    is_hidden: Buffer[bool]  # For each object.
    members: Buffer[int]  # A primitive, or the complement of an instance's index.
    boxes: Buffer[Box]
    # The trees of the prototypes, which stay as they are when instances move.
    inner_members: Buffer[int]
    inner_boxes: Buffer[Box]
    runs: Buffer[Run]


BESIDE_INSTANCES = -1e-30


@resources
class Geometry:
    """Primitives are numbered through the triangles, spheres, polyhedra and segments of curves."""

    vertices: Buffer[Vertex]
    extras: Buffer[VertexExtra]  # For each vertex, or empty.
    palettes: Palettes
    tangents: Buffer[Vec4]  # Three for each triangle that needs them; W is the bitangent's sign.
    triangles: Buffer[Triangle]
    contacts: Contacts
    spheres: Buffer[Sphere]
    polyhedra: Buffer[Polyhedron]
    planes: Buffer[Plane]
    curves: Curves
    instances: Buffer[Instance]
    motions: Buffer[Motion]  # For each object, or empty.
    keys: Buffer[Key]
    objects: Buffer[Object]
    drifts: Buffer[float]  # For each object, or empty: how far it was carried, if it was at all.
    first_hidden: int  # Among the triangles that are not instanced, hidden lights come last.
    first_sphere: int
    first_bulb: int  # The last spheres are lamps, which glow but stop no light.
    first_polyhedron: int
    first_curve: int
