"""The buffers that hold photons, and those that say where to start them."""

from sunlit.compiler.language import Buffer, Flag, resources, struct, uint
from sunlit.kernels.maths.vectors import Vec3

PHOTONS = Flag("camera paths merge with photons", feature="caustics")

AIM_BITS = 30
"""The chances of all patches add up to this power of two."""


@struct
class Photon:
    position: Vec3
    strength: float  # The mean of its flux; 0 if it has not landed.
    flux: Vec3  # In a medium, what it scatters, over the optical depth of a `view_width`.
    cosine: float  # To the surface that it lies on; 0 in a medium. See also `strands`.
    toward: Vec3  # Back along its path.
    brightness: float  # Of its light, or its hot spot.
    caster: int  # Its row of `PhotonMap.densities`.
    bounces: int
    patch: int  # Of the `Aim`.
    phase: float  # See `moments`.


@resources
class PhotonMap:
    """One round's photons. Each bucket lists those near some cells of space; see `grid`."""

    photons: Buffer[Photon]
    starts: Buffer[int]  # Of each bucket in `members`, and the end of the last.
    members: Buffer[int]
    radius: float  # As a share of `weights.view_width`.
    slices: int  # Of the exposure; see `moments`.
    most_read: int  # A longer list is read in strides, so that no focus is slow.
    # See `weights`. For each object, and then for its hot spots. It is 0 where no photon starts.
    densities: Buffer[float]
    least_glare: float  # A surface is a hot spot by as much as it is brighter than this.


@struct
class Patch:
    """Some faces of an object, or a rectangle within one, whose points are equally likely.

    A triangle, a sphere or a segment is mapped from the unit square. On the side of a polyhedron, a
    point is `scale` times the sinh of its coordinates from the point under `centre`, so that an
    endless side is sampled at all distances. A third coordinate chooses the light.
    """

    start: int  # The sum of the chances before it.
    chance: int
    first_face: int
    faces: int
    corner: Vec3
    size: Vec3
    centre: Vec3
    scale: float
    instance: int
    side: int
    glare: float  # 1 for hot spots on the front, -1 on the back, and 0 for sharp lobes.


@struct
class Watcher:
    """A place whose light the camera sees."""

    position: Vec3
    weight: float  # Its share of the picture, times how much of its light gets there.
    size: float


@resources
class Aim:
    patches: Buffer[Patch]
    faces: Buffer[int]  # Primitives.
    watchers: Buffer[Watcher]
    least_glare: float


@struct
class Trial:
    """Where a photon started, and what its landing place is worth to the picture."""

    patch: int
    face: int
    place: Vec3
    position: Vec3
    area: float  # That it stands for.
    importance: float
    view_width: float


@resources
class Volley:
    """Some of the 2**`bits` paths that share a `seed`, from number `first` on."""

    seed: uint
    bits: int
    first: int
    from_camera: bool  # Then they are scouts, which find the `Watcher`s.
    photons: Buffer[Photon]
    trials: Buffer[Trial]  # For each photon, or empty.
