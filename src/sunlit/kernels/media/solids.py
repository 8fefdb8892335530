"""Which solids a path is in, and so which boundaries it sees (Schmidt and Budge 2002).

Of the solids around a point, the one with the highest number fills it. The faces of the others are
not there. A bare solid takes its place in that order to say which medium fills a point, but it
hides no faces.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.materials.lobes import is_matched
from sunlit.kernels.maths.boxes import Box, exit_distance, touches
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3
from sunlit.kernels.media.even import beer
from sunlit.kernels.media.records import HAZE, MEDIA, SOLIDS, STATED_SIDES, Media


@struct
class Four:
    """Solids in falling order, and then `NONE`."""

    a: int
    b: int
    c: int
    d: int


@struct
class Immersion:
    bare: Four
    medium: int
    ambient: int  # The medium outside all solids.


@struct
class Inside:
    """The eight highest solids around a point. One that overlaps itself may come twice."""

    upper: Four
    lower: Four
    immersion: Immersion


_NO_SOLIDS = Four(NONE, NONE, NONE, NONE)
OUTSIDE = Inside(_NO_SOLIDS, _NO_SOLIDS, Immersion(_NO_SOLIDS, HAZE, HAZE))


@struct
class Boundary:
    """What a surface is to a path that has come to it."""

    is_there: bool
    is_entry: bool
    exterior: float  # The index on the side that the solid does not fill.
    bends: bool  # It is known to, being a solid's with another index on each side.
    beyond: Inside


@kernel
def boundary_at(media: Media, inside: Inside, solid: int, surface: Surface) -> Boundary:
    boundary = Boundary(True, surface.side > 0.0, 1.0, False, inside)
    if MEDIA and solid != NONE and media.solids[solid].is_bare:
        boundary = replace(boundary, beyond=_past_bare_face(media, inside, solid, surface))
    elif SOLIDS and solid != NONE:
        boundary = _glass_boundary(media, inside, solid, surface)
    if MEDIA and solid != NONE:
        boundary = replace(boundary, beyond=_refilled(media, boundary.beyond))
    if STATED_SIDES:
        beyond = stated_side(media, surface.object, -surface.side)
        boundary = replace(boundary, beyond=immersed(boundary.beyond, beyond))
    return boundary


@kernel
def stated_side(media: Media, object: int, side: float) -> int:
    """The medium before an object's front if `side` is 1, or else behind it. It may be `NONE`."""
    sides = media.sides[object]
    return sides.exterior if side > 0.0 or sides.exterior == NONE else sides.interior


@kernel
def immersed(inside: Inside, medium: int) -> Inside:
    """In that medium, unless it is `NONE`."""
    if medium == NONE:
        return inside
    ambient = medium if holder_of(inside) == NONE else inside.immersion.ambient
    return replace(inside, immersion=Immersion(inside.immersion.bare, medium, ambient))


@kernel
def settled(media: Media, solids: Inside) -> Inside:
    """For `solids` that have been `added` whatever their kind."""
    if not MEDIA:
        return solids
    inside = OUTSIDE
    bare = _NO_SOLIDS
    while not is_outside(solids):
        solid = solids.upper.a
        solids = without(solids, solid)
        if media.solids[solid].is_bare:
            bare = _added(bare, solid)
        else:
            inside = added(inside, solid)
    return _refilled(media, replace(inside, immersion=Immersion(bare, HAZE, HAZE)))


@kernel
def amid(media: Media, inside: Inside, ambient: int) -> Inside:
    """With another medium outside all solids."""
    return _refilled(media, replace(inside, immersion=replace(inside.immersion, ambient=ambient)))


@kernel
def holder_of(inside: Inside) -> int:
    """The solid whose medium fills the point."""
    return max(inside.upper.a, inside.immersion.bare.a)


@kernel
def _refilled(media: Media, inside: Inside) -> Inside:
    holder = holder_of(inside)
    medium = inside.immersion.ambient if holder == NONE else media.solids[holder].medium
    return replace(inside, immersion=replace(inside.immersion, medium=medium))


@kernel
def _past_bare_face(media: Media, inside: Inside, solid: int, surface: Surface) -> Inside:
    bare = inside.immersion.bare
    while bare.a != NONE and not _may_hold(media, bare.a, surface.position):
        bare = _without(bare, bare.a, NONE)
    is_held = _holds(bare, solid)
    if not is_held if media.solids[solid].is_miswound else surface.side > 0.0:
        bare = _added(bare, solid)
    elif is_held:
        bare = _without(bare, solid, NONE)
    return replace(inside, immersion=replace(inside.immersion, bare=bare))


@kernel
def _glass_boundary(media: Media, inside: Inside, solid: int, surface: Surface) -> Boundary:
    is_entry = not holds(inside, solid) if media.solids[solid].is_miswound else surface.side > 0.0
    others = _around(media, inside if is_entry else without(inside, solid), surface.position)
    rival = others.upper.a
    exterior = 1.0 if rival == NONE else media.solids[rival if rival < solid else solid].index
    bends = not is_matched(media.solids[solid].index, exterior)
    beyond = added(others, solid) if is_entry else others
    return Boundary(rival < solid, is_entry, exterior, bends, beyond)


@kernel
def transparency(media: Media, inside: Inside, ray: Ray, end: float) -> Vec3:
    """Beer's law, from the start of a ray to the distance `end`."""
    if not SOLIDS or is_outside(inside):
        return ONE
    solid = media.solids[inside.upper.a]
    end = min(end, exit_distance(solid.box, ray.origin, ray.direction))
    return beer(solid.absorption * max(0.0, end - ray.near))


@kernel
def glass_absorption(media: Media, inside: Inside) -> Vec3:
    return media.solids[inside.upper.a].absorption if SOLIDS and not is_outside(inside) else ZERO


@kernel
def index_in(media: Media, inside: Inside) -> float:
    return 1.0 if is_outside(inside) else media.solids[inside.upper.a].index


@kernel
def is_outside(inside: Inside) -> bool:
    return inside.upper.a == NONE


@kernel
def holds(inside: Inside, solid: int) -> bool:
    return _holds(inside.upper, solid) or _holds(inside.lower, solid)


@kernel
def out_of(media: Media, inside: Inside, solid: int) -> Inside:
    """As `without`, for a solid that may be bare or hold a medium."""
    inside = without(inside, solid)
    if not MEDIA:
        return inside
    bare = inside.immersion.bare
    bare = _without(bare, solid, NONE) if _holds(bare, solid) else bare
    return _refilled(media, replace(inside, immersion=replace(inside.immersion, bare=bare)))


@kernel
def added(inside: Inside, solid: int) -> Inside:
    lower = _added(inside.lower, min(solid, inside.upper.d))
    return replace(inside, upper=_added(inside.upper, solid), lower=lower)


@kernel
def without(inside: Inside, solid: int) -> Inside:
    if not holds(inside, solid):
        return inside
    upper = _without(inside.upper, solid, inside.lower.a)
    return replace(inside, upper=upper, lower=_without(inside.lower, solid, NONE))


@kernel
def _around(media: Media, inside: Inside, point: Vec3) -> Inside:
    """A path that has left a solid by a hole in its mesh forgets it, once it is out of its box."""
    while not is_outside(inside):
        if _may_hold(media, inside.upper.a, point):
            break
        inside = without(inside, inside.upper.a)
    return inside


@kernel
def _may_hold(media: Media, solid: int, point: Vec3) -> bool:
    return touches(media.solids[solid].box, Box(point, point))


@kernel
def _holds(four: Four, solid: int) -> bool:
    return four.a == solid or four.b == solid or four.c == solid or four.d == solid


@kernel
def _added(four: Four, solid: int) -> Four:
    return Four(
        max(four.a, solid),
        max(four.b, min(four.a, solid)),
        max(four.c, min(four.b, solid)),
        max(four.d, min(four.c, solid)),
    )


@kernel
def _without(four: Four, solid: int, following: int) -> Four:
    return Four(
        four.a if four.a > solid else four.b,
        four.b if four.b > solid else four.c,
        four.c if four.c > solid else four.d,
        four.d if four.d > solid else following,
    )
