"""The buffers that hold what has been learned, and those in which paths take notes."""

from sunlit.compiler.language import Buffer, Flag, Vector, resources, struct, uint
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec2, Vec3

LEARNING = Flag("paths take notes, and follow what has been learned", feature="learning")

BEAMS = 8
"""In each cell."""
MOST_OPTIONS = 48
MOST_FORKS = 4
"""How many surfaces a path can have to come back to."""


@struct
class Place(Vector):
    """Where a path is, and on what. Surfaces that differ in any of this need other advice."""

    x: float
    y: float
    z: float
    normal_x: float
    normal_y: float
    normal_z: float
    gloss: float  # The share of its samples that go to sharp lobes.
    finality: float  # 1 if the depth limit ends the path at the next surface.


NOWHERE = Place(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@struct
class Split:
    """A node of the k-d tree over places. Its two children are neighbours."""

    axis: int
    threshold: float
    child: int  # The first child; in a leaf, the complement of the cell's index.


@struct
class Demand:
    """How many rays of one kind pay, for a path of unit weight (Rath et al. 2022)."""

    survival: float  # By the root mean square of what they find. It counts below 1.
    splitting: float  # By its standard deviation. It counts above 1.


@struct
class Cell:
    lights: Demand
    bounces: Demand
    centre: Vec3
    guiding: float  # The share of a matte surface's bounces that follow the beams.


@struct
class Beam:
    """A bundle of directions from which light comes; see `beams`."""

    axis: Vec3
    weight: float  # Those of a cell add up to 1.
    across: Vec3
    sharpness: Vec2  # One over its width, along `across` and at right angles to that.
    parallax: Vec2  # One over the distance to its source, for the same two directions.


@struct
class Option:
    """Some of the scene's light: a sun, a part of the environment, or a node of the light tree."""

    group: int
    node: int
    first: int  # Of the tree's leaves, or of the environment's parts.
    end: int
    corner: Vec2  # Of the square of random numbers that it takes from its group.
    size: float


@resources
class Cache:
    """With no `splits`, nothing has been learned."""

    splits: Buffer[Split]
    cells: Buffer[Cell]
    beams: Buffer[Beam]
    options: Buffer[Option]
    gains: Buffer[float]  # For each cell and option: its light, over the tree's guess.


@struct
class Lineage:
    """What a path carries for the sake of learning."""

    worth: float  # Of a unit of its radiance, in errors relative to its pixel.
    cell: int  # That chose the lights at its last surface.
    visit: int  # Its last entry in the log; before the first, the complement of its own number.
    branch: int  # Which bounce to take. If it is not the first, the surface has been lit.
    forks: int  # How many surfaces it has yet to come back to.


NO_LINEAGE = Lineage(0.0, NONE, NONE, 0, 0)


@struct
class Brief:
    """For the paths of one `Assignment`."""

    worth: float
    first_path: int  # Its row of `Log.ends`.


@struct
class LightNote:
    """One shadow ray."""

    weight: float
    found: float  # Weight included.
    option: int
    odds: float  # The option's chance, over the tree's guess of its light.


NO_LIGHT_NOTE = LightNote(0.0, 0.0, NONE, 0.0)


@struct
class MergeNote:
    found: float
    noise: float  # The part of its square that more photons would remove.
    patch: int  # Where the photon started.


@struct
class Observation:
    """What a path did at a surface. Weights and light are in units of its `worth`."""

    place: Place
    direction: Vec3
    pdf: float  # The material's own.
    weight: float  # Of the bounce; 0 if there was none.
    light: LightNote
    merge: MergeNote


@struct
class Visit:
    observation: Observation
    parent: int  # As in `Lineage.visit`.
    before: float  # The path's light when it came,
    after: float  # and when it left.
    shadow_rays: int


@struct
class PathNote:
    """All that a path found."""

    radiance: float  # Any page that it shows counts as white.
    rays: float


@resources
class Log:
    """Either of `visits` and `ends` may be empty. `count` goes on rising when `visits` is full."""

    visits: Buffer[Visit]
    count: Buffer[int]
    ends: Buffer[PathNote]


@struct
class Note:
    """A visit, with all that followed from it."""

    observation: Observation
    found: float  # By the bounce.
    cost: float  # Of the bounce, in rays.
    priority: float  # See `digests`.
    score: float
    key: uint  # A hash, for drawing and sorting notes however they were gathered.
