"""The buffers that each way of tracing reads."""

from sunlit.compiler.language import Address, Buffer, Flag, resources, struct, uint
from sunlit.compiler.types import zeros
from sunlit.kernels.geometry.wide_nodes import WideNode
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec3

EMBREE = Flag("Embree traces the triangles and curves")
TREE = Flag("our own tracer searches a BVH")
LIST = Flag("our own tracer searches a list")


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
    """Links to leaves go on past those, into `segments`.

    As a `LIST`, it has only `faces`, and `leaves` for the other shapes.
    """

    faces: Buffer[Face]
    nodes: Buffer[WideNode]
    leaves: Buffer[Leaf]
    segments: Buffer[int]  # Primitives, of curves. The last of each run is complemented.
    roots: Buffer[int]  # For each prototype.
    root: int


@struct
class Layer:
    """Some blocks of one of Embree's scenes, each of which has a bit of the mask.

    If they are carried, rays go into that scene's space, and end at the `box` there.
    """

    low: uint  # The scene's address.
    high: uint
    mask: int
    camera_mask: int
    first_target: int
    is_carried: bool
    position: Vec3
    inverse: Frame
    box: Box


@resources
class Embree:
    """Embree's entry points for one packet width, and their arguments.

    A scene that has not been updated has one layer, and perhaps one of veils.
    """

    intersect: Address
    occluded: Address
    coherent: Address
    incoherent: Address
    layers: Buffer[Layer]
    first_veil: int  # The last layers have just those things that a shadow ray may pass.
    targets: Buffer[int]  # For each geometry of each layer: its first primitive, or its instance.
    zoom: float  # Embree's scenes are larger by this power of two, if that suits their curves.


_NULL = Address(0)
NO_EMBREE = Embree(_NULL, _NULL, _NULL, _NULL, zeros(Layer, 0), 0, zeros(int, 0), 1.0)


@resources
class Tracer:
    embree: Embree
    bvh: Bvh
