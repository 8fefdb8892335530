"""Shadow rays that are traced after their surface has been shaded, by a kernel of their own.

Until then the path is owed their light. Its sums are made in the order that they would have had,
so no bit of the picture changes.
"""

from dataclasses import replace

from sunlit.compiler.ambient import ambient
from sunlit.compiler.language import Columns, Flag, kernel, resources, struct, uint
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import LAYERED
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.samples import NO_LIGHT
from sunlit.kernels.materials.records import CUTOUTS
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.media.records import MEDIA, PANES, SOLIDS
from sunlit.kernels.queues import Queue, load_path, store_path
from sunlit.kernels.transport.connections import Route, follow_shadow
from sunlit.kernels.transport.paths import Path, gather, no_path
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


@resources
class Shadows:
    """For each `Path.slot`."""

    rays: Columns[Ray]  # Where `_is_plain`.
    paths: Queue  # And these two elsewhere.
    routes: Columns[Route]
    debts: Columns[Debt]
    merges: Columns[Vec3]  # What the path has gathered since.
    arrivals: Columns[Vec3]  # The share of light that arrives.


@kernel
def defer(path: Path, shadow: Path, route: Route, debt: Debt) -> Path:
    shadows = ambient(Shadows)
    shadows.debts[path.slot] = debt
    if _is_plain():
        shadows.rays[path.slot] = shadow.ray
    else:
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
def trace_deferred(world: World, tracer: Tracer, shadows: Shadows, slot: int) -> None:
    if _is_plain():
        shadow = replace(no_path(), ray=shadows.rays[slot])
        route = Route(NO_LIGHT, uint(0), shadow.ray.direction, 0, 0)
    else:
        shadow = load_path(shadows.paths, slot)
        route = shadows.routes[slot]
    shadows.arrivals[slot] = follow_shadow(world, tracer, shadow, route).throughput


@kernel
def _is_plain() -> bool:
    """Whether a shadow ray is either blocked or not, so that its line says all."""
    return not (PANES or CUTOUTS or LAYERED or SOLIDS or MEDIA)
