"""Everything that the integrator reads: each buffer, and the layout of its elements.

The `pack` layer fills these in. Flags say which kinds of thing a scene holds, so that the code
for the others is left out.
"""

import enum

from sunlit.compiler.language import Address, Buffer, Flag, resources, struct, uint
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4

EMBREE = Flag("Embree traces the triangles")
TREE = Flag("our own tracer searches a BVH")
LIST = Flag("our own tracer searches a list")

SHAPES = Flag("spheres and polyhedra")
INSTANCES = Flag("instances")
FILTERED_HITS = Flag("cut-outs, one-sided faces and coincident faces")
CUTOUTS = Flag("surfaces that let some rays through")

GLOSSY = Flag("GGX reflection")
BOUNDARIES = Flag("rough boundaries with exact Fresnel terms")
SMOOTH = Flag("mirrors, glass and Phong materials")
PRINCIPLED = Flag("principled materials")
SHADOW_CATCHER = Flag("a ground that shows only shadows")
TEXTURES = Flag("textures")

ENVIRONMENT = Flag("an environment")
PUNCTUAL = Flag("point, spot and sun lights")
TEXTURED_LIGHTS = Flag("lights whose radiance is a texture")

PROBE = Flag("the first surface is reported, not lit")

NONE = -1
"""An index that points at nothing."""


# Geometry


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
class Instance:
    """A placed copy of a prototype's triangles. Its transform never mirrors."""

    position: Vec3
    object: int
    axes: Frame
    inverse: Frame
    prototype: int
    first_triangle: int


@struct
class Object:
    material: int
    first_primitive: int
    first_light: int  # Each primitive of a glowing object is a light, in order.
    first_tangent: int


@resources
class Geometry:
    """Primitives are numbered through the triangles, then the spheres, then the polyhedra."""

    vertices: Buffer[Vertex]
    extras: Buffer[VertexExtra]  # For each vertex, or empty.
    tangents: Buffer[Vec4]  # Three for each triangle that needs them; W is the bitangent's sign.
    triangles: Buffer[Triangle]
    twins: Buffer[int]  # For each triangle, one in the same place that faces the other way.
    spheres: Buffer[Sphere]
    polyhedra: Buffer[Polyhedron]
    planes: Buffer[Plane]
    instances: Buffer[Instance]
    objects: Buffer[Object]
    first_hidden: int  # Among the triangles that are not instanced, hidden lights come last.
    first_sphere: int
    first_polyhedron: int


# Tracing


@struct
class BvhNode:
    """A link is the index of a node, or the complement of the index of a `Leaf`."""

    left_box: Box
    right_box: Box
    left: int
    right: int


@struct
class Leaf:
    a: Vec3  # A triangle's corners. For anything else, points that span its box.
    b: Vec3
    c: Vec3
    normal: Vec3
    primitive: int  # Or the complement of an instance's index.
    is_hidden: bool
    is_last: bool  # Of the run that one link leads to.


@struct
class Face:
    """A triangle, by how its height and its two barycentrics change from its first corner."""

    corner: Vec3
    normal: Vec3
    u: Vec3
    v: Vec3
    margin: float  # By which its barycentrics may fall short,
    margin_rate: float  # and by which more for each unit of distance.


@resources
class Bvh:
    """As a `LIST`, it has only `faces`, and `leaves` for the other shapes."""

    faces: Buffer[Face]
    nodes: Buffer[BvhNode]
    leaves: Buffer[Leaf]
    roots: Buffer[int]  # For each prototype.
    root: int


@resources
class Embree:
    """Embree's entry points for one packet width, and their arguments."""

    intersect: Address
    occluded: Address
    scene: Address
    coherent: Address
    incoherent: Address


NO_EMBREE = Embree(*[Address(0)] * 5)


@resources
class Tracer:
    embree: Embree
    bvh: Bvh


# Textures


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


# Materials


class MaterialKind(enum.IntEnum):
    DIFFUSE = 0
    KISS = 1
    PRINCIPLED = 2
    MIRROR = 3
    GLASS = 4
    ROUGH_METAL = 5
    ROUGH_PLASTIC = 6
    ROUGH_GLASS = 7
    PHONG = 8
    UNLIT = 9
    SHADOW_CATCHER = 10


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
    ior: float
    transmission: float
    diffuse: float
    mirror: float
    exponent: float
    eta: Vec3
    k: Vec3
    specular_color: Vec3
    sheen_color: Vec3
    absorption: Vec3  # For each unit of distance inside.
    thin_walled: bool
    normal_map: Vec3  # In tangent space; zero for none.
    clearcoat_normal_map: Vec3
    first_binding: int
    bindings: int
    opacity: int  # A texture.
    one_sided: bool


class Input(enum.IntEnum):
    """The fields of `Material` that a texture can set."""

    COLOR = 0
    METALLIC = 1
    ROUGHNESS = 2
    ANISOTROPY = 3
    SPECULAR = 4
    SPECULAR_TINT = 5
    CLEARCOAT = 6
    CLEARCOAT_ROUGHNESS = 7
    SHEEN = 8
    SHEEN_TINT = 9
    IOR = 10
    TRANSMISSION = 11
    DIFFUSE = 12
    MIRROR = 13
    EXPONENT = 14
    ETA = 15
    K = 16
    SPECULAR_COLOR = 17
    SHEEN_COLOR = 18
    NORMAL_MAP = 19
    CLEARCOAT_NORMAL_MAP = 20


@struct
class Binding:
    input: int
    texture: int
    low: float
    high: float


@resources
class Albedos:
    """See `materials.albedo`."""

    reflection: Buffer[Vec4]
    glass: Buffer[Vec4]


@resources
class Materials:
    table: Buffer[Material]
    bindings: Buffer[Binding]
    albedos: Albedos


# Lights


class LightKind(enum.IntEnum):
    TRIANGLE = 0
    SPHERE = 1
    LAMP = 2


@struct
class Light:
    radiance: Vec3  # Of a lamp, its intensity.
    kind: int
    primitive: int  # Of a lamp, its index.
    leaf: int  # Its place among the light tree's leaves, from the left.
    two_sided: bool
    texture: int  # Multiplies the radiance.


@struct
class Lamp:
    """A point or spot light. It fades in as cos(angle) * `fade_rate` + `fade_start` goes to 1."""

    position: Vec3
    direction: Vec3
    fade_rate: float
    fade_start: float


@struct
class Sun:
    toward: Vec3
    irradiance: Vec3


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
class Environment:
    """The distributions are over the patches between texel centres; empty if none is sampled."""

    image: Image
    scale: Vec3
    axes: Frame
    rows: Buffer[float]
    columns: Buffer[float]


@resources
class Lights:
    sources: Buffer[Light]
    tree: Buffer[LightNode]
    lamps: Buffer[Lamp]
    suns: Buffer[Sun]
    environment: Environment


@resources
class World:
    geometry: Geometry
    textures: Textures
    materials: Materials
    lights: Lights


# The camera and the settings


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


@struct
class Camera:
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
    is_direct_only: bool  # Only mirrors and glass pass on indirect light.
    regularization: float
    is_transparent: bool
    quantity: int


# Work and results


@struct
class Assignment:
    """A run of samples for one pixel. Pixels count along rows, from the top left."""

    pixel: int
    first_sample: int
    samples: int


@struct
class Tally:
    """Sums over samples. The first three are weighted by the filter's sign."""

    radiance: Vec3
    weight: float
    coverage: float
    rays: int
    nonfinite: int


@resources
class Work:
    assignments: Buffer[Assignment]
    tallies: Buffer[Tally]
