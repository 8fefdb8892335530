"""Leaving a surface without the jagged shadow edge of a coarse mesh.

A ray above the horizon of a smooth normal can still dip through the facets around it. It skips them
if it could have gone round over the curve that they stand for. It stays on its own line, so light
sampling and material sampling still agree on what lies in each direction.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, rarely, stage
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.surfaces import Surface, beyond, face_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import closest_hit, occluded
from sunlit.kernels.geometry.triangles import corners_at, rise_to_curve
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec3, along, dot, length, normalize

# A ray that leaves at a larger cosine clears the neighbouring facets, even of a twisted quad.
_GRAZING_COSINE = 0.03
_FLATTEST_BEND = 1e-4  # Between the two normals, in radians.
_MAX_CROSSINGS = 6  # Enough for a hollow wall with a lining.


@kernel
def past_own_facets(
    geometry: Geometry, tracer: Tracer, start: Hit, surface: Surface, ray: Ray
) -> Ray:
    """For a ray that is reflected from `surface`.

    One that dips and cannot skip hits the surface again at once and scatters anew, so no light is
    lost, and none leaks.
    """
    if may_dip(surface, ray):
        corners = corners_at(geometry, start)
        rise = rise_to_curve(corners, start.barycentrics, surface.side)
        if rarely(dot(rise, rise) > surface.error**2):
            ray = _skip_facets(geometry, tracer, surface, rise, ray)
    return ray


@kernel
def may_dip(surface: Surface, ray: Ray) -> bool:
    cosine = dot(surface.normal, ray.direction)
    bend = surface.shading_normal - surface.normal
    return cosine < _GRAZING_COSINE and dot(bend, bend) > _FLATTEST_BEND**2


@stage
def _skip_facets(geometry: Geometry, tracer: Tracer, surface: Surface, rise: Vec3, ray: Ray) -> Ray:
    cosine = dot(surface.normal, ray.direction)
    if cosine > 0.0:  # In and out again, before it has climbed well above the curve.
        crossings = 0
        rest = replace(ray, far=min(ray.far, 4.0 * length(rise) / cosine))
    else:  # It goes in at once.
        crossings = 1
        rest = replace(ray, near=(2.0 * surface.error + surface.depth) / max(1e-4, -cosine))
    while crossings < _MAX_CROSSINGS:
        hit = closest_hit(geometry, tracer, rest, False, False)
        if hit.primitive == NONE:
            break
        facet = face_at(geometry, rest, hit)
        glows = geometry.objects[facet.object].first_light != NONE
        if facet.object != surface.object and (crossings == 0 or glows):
            break
        crossings += 1
        rest = beyond(ray, hit, facet)
        if crossings & 1 == 0:
            legs = _free_legs(geometry, tracer, rest, rise, facet.normal)
            if legs == 3:
                return rest
            if legs < 2:  # If only the way down is shut, the ray may be inside a hollow.
                break
    return ray


@kernel
def _free_legs(geometry: Geometry, tracer: Tracer, rest: Ray, rise: Vec3, inward: Vec3) -> int:
    """How far the detour gets: up from the origin, along the ray, and down to where `rest` starts.

    The way down begins well outside the facet through which the ray came out.
    """
    end = along(rest.origin, rest.direction, rest.near)
    overshoot = 2.0 * max(0.0, dot(rise, inward)) / max(1e-3, -dot(rest.direction, inward))
    turn = along(end + rise, rest.direction, overshoot)
    here = rest.origin
    for leg in range(3):
        there = here + rise if leg == 0 else turn if leg == 1 else end
        detour = Ray(here, normalize(there - here), 0.0, length(there - here), rest.time)
        if occluded(geometry, tracer, detour):
            return leg
        here = there
    return 3
