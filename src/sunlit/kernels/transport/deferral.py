"""Shadow rays that are traced after their surface has been shaded, by a kernel of their own.

Until then the path is owed their light. Its sums are made in the order that they would have had,
so no bit of the picture changes.
"""

from dataclasses import replace

from sunlit.compiler.ambient import ambient
from sunlit.compiler.language import Buffer, Columns, Flag, kernel, resources, struct, uint
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.records import LAYERED
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.geometry.terminator import may_dip, past_own_facets
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.samples import NO_LIGHT
from sunlit.kernels.materials.records import CUTOUTS
from sunlit.kernels.maths.vectors import Vec3, dot
from sunlit.kernels.media.records import MEDIA, PANES, SOLIDS
from sunlit.kernels.queues import Queue, load_path, store_path
from sunlit.kernels.transport.connections import Route, cast, follow_shadow
from sunlit.kernels.transport.paths import Path, gather, no_path
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.world import World

DEFERRED = Flag("shadow rays are traced apart")
"""Not for scenes with `SHEETS`, where what one shadow ray meets decides on a second."""


@struct
class Debt:
    """What turns the share of light that arrives into a path's radiance."""

    radiance: Vec3  # If nothing is in the way.
    throughput: Vec3
    rate: float
    share: float  # What is left by a lit stretch's own sample.


@struct
class Footing:
    hit: Hit
    surface: Surface


@resources
class Shadows:
    """For each `Path.slot`."""

    rays: Columns[Ray]
    may_dip: Buffer[bool]
    footings: Buffer[Footing]  # Of those that may.
    paths: Queue  # These two are not used where `_is_plain`.
    routes: Columns[Route]
    debts: Columns[Debt]
    merges: Columns[Vec3]  # What the path has gathered since.
    arrivals: Columns[Vec3]  # The share of light that arrives.


@kernel
def defer(world: World, path: Path, shading: Shading, route: Route, debt: Debt) -> Path:
    """`clear_facets` and `trace_deferred` must follow."""
    shadows = ambient(Shadows)
    through = dot(route.direction, shading.frame.z) < 0.0
    shadow = cast(world, path, shading, route, through)
    dips = not through and may_dip(shading.surface, shadow.ray)
    shadows.may_dip[path.slot] = dips
    if dips:
        shadows.footings[path.slot] = Footing(path.hit, shading.surface)
    shadows.debts[path.slot] = debt
    shadows.rays[path.slot] = shadow.ray
    if not _is_plain():
        store_path(shadows.paths, path.slot, shadow)
        shadows.routes[path.slot] = route
    return replace(path, rays=path.rays + 1, is_owed=True)


@kernel
def gather_merged(path: Path, radiance: Vec3) -> Path:
    """It comes after the light of any shadow ray."""
    if not (DEFERRED and path.is_owed):
        return gather(path, radiance)
    ambient(Shadows).merges[path.slot] = path.throughput * radiance
    return path


@kernel
def clear_facets(world: World, tracer: Tracer, shadows: Shadows, slot: int) -> None:
    """Few rays need this search. Amid shading, it would cost all of them 30 registers."""
    if shadows.may_dip[slot]:
        at = shadows.footings[slot]
        ray = past_own_facets(world.geometry, tracer, at.hit, at.surface, shadows.rays[slot])
        shadows.rays[slot] = ray


@kernel
def trace_deferred(world: World, tracer: Tracer, shadows: Shadows, slot: int) -> None:
    ray = shadows.rays[slot]
    if _is_plain():
        shadow = replace(no_path(), ray=ray)
        route = Route(NO_LIGHT, uint(0), ray.direction, 0, 0)
    else:
        shadow = replace(load_path(shadows.paths, slot), ray=ray)
        route = shadows.routes[slot]
    shadows.arrivals[slot] = follow_shadow(world, tracer, shadow, route).throughput


@kernel
def _is_plain() -> bool:
    """Whether a shadow ray is either blocked or not, so that its line says all."""
    return not (PANES or CUTOUTS or LAYERED or SOLIDS or MEDIA)
