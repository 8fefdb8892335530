"""All that a path carries from one stage to the next."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct, uint
from sunlit.kernels.geometry.rays import MISS, Cone, Hit, Ray
from sunlit.kernels.learning.records import NO_LINEAGE, Lineage
from sunlit.kernels.lights.samples import Receiver
from sunlit.kernels.materials.lobes import NO_FLESH, SUBSURFACE, Flesh
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec2, Vec3
from sunlit.kernels.media.panes import NO_PASSAGE, Passage
from sunlit.kernels.media.solids import OUTSIDE, Inside
from sunlit.kernels.sampling.sobol import Sampler


@struct
class Turn:
    """A path's last bounce that was not through a pane, and what it has crossed since."""

    receiver: Receiver
    pdf: float
    caster: int
    cell: int
    passage: Passage


@struct
class Walk:
    """A path's way under a surface; see `subsurface`."""

    flesh: Flesh
    object: int  # That it has gone into, or `NONE`.
    side: float
    has_emerged: bool


@struct
class Path:
    ray: Ray
    hit: Hit  # Where the ray ends or, until it is traced, the face that it has left.
    depth: int  # How many surfaces it has shaded.
    sampler: Sampler
    throughput: Vec3
    pdf: float  # Of the ray's direction; 0 if sampling a light could not have found it.
    normal: Vec3  # Of the receiver that the ray left.
    radiance: Vec3
    rays: int
    filter_sign: float
    is_alive: bool
    cone: Cone
    eta: float  # The index here over the index at the camera.
    roughness: float  # What regularisation adds from here on.
    # It is a camera ray, or has crossed only glass that lets the page or a hidden sky show so.
    sees_page: bool
    is_in_view: bool  # See `hiding`.
    page: float  # How much of the page it shows.
    anchor: float  # See `photons.merging`. It is 0 until the path has had a chance to merge.
    caster: int  # The object that it has just left, if by a sharp lobe.
    inside: Inside
    lit: Vec2  # From where to where along its ray `in_scattering` has looked for light.
    is_from_medium: bool  # Its ray starts at a collision.
    turn: Turn
    lineage: Lineage
    walk: Walk
    slot: int  # These two hold only within `shade`; see `deferral`.
    is_owed: bool


NO_TURN = Turn(Receiver(ZERO, ZERO), 0.0, NONE, NONE, NO_PASSAGE)
NO_WALK = Walk(NO_FLESH, NONE, 1.0, False)


@kernel
def new_path(ray: Ray, sampler: Sampler) -> Path:
    return Path(
        ray=ray, hit=MISS, depth=0, sampler=sampler, throughput=ONE, pdf=0.0, normal=ZERO,
        radiance=ZERO, rays=0, filter_sign=1.0, is_alive=True, cone=Cone(0.0, 0.0), eta=1.0,
        roughness=0.0, sees_page=False, page=0.0, anchor=0.0, caster=NONE, inside=OUTSIDE,
        lit=Vec2(0.0, 0.0), is_from_medium=False, turn=NO_TURN, lineage=NO_LINEAGE, walk=NO_WALK,
        is_in_view=False, slot=0, is_owed=False,
    )  # fmt: skip


@kernel
def no_path() -> Path:
    """One that has ended, for a lane that has yet to start its first."""
    path = new_path(Ray(ZERO, ZERO, 0.0, 0.0, 0.0), Sampler(uint(0), uint(0)))
    return replace(path, is_alive=False)


@kernel
def width_at_hit(path: Path) -> float:
    return path.cone.width + path.cone.spread * path.hit.distance


@kernel
def has_dived(path: Path) -> bool:
    return path.walk.object != NONE if SUBSURFACE else False


@kernel
def has_emerged(path: Path) -> bool:
    return path.walk.has_emerged if SUBSURFACE else False


@kernel
def gather(path: Path, radiance: Vec3) -> Path:
    return replace(path, radiance=path.radiance + path.throughput * radiance)
