"""Which solids a path is in, and so which boundaries it sees (Schmidt and Budge 2002).

Of the solids around a point, the one with the highest number fills it. The faces of the others are
not there.
"""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.materials.lobes import is_matched
from sunlit.kernels.maths.boxes import Box, exit_distance, touches
from sunlit.kernels.maths.scalars import NONE, exp
from sunlit.kernels.maths.vectors import ONE, Vec3
from sunlit.kernels.media.records import SOLIDS, Media


@struct
class Four:
    """Solids in falling order, and then `NONE`."""

    a: int
    b: int
    c: int
    d: int


@struct
class Inside:
    """The eight highest solids around a point. One that overlaps itself may come twice."""

    upper: Four
    lower: Four


OUTSIDE = Inside(Four(NONE, NONE, NONE, NONE), Four(NONE, NONE, NONE, NONE))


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
    if not SOLIDS or solid == NONE:
        return Boundary(True, surface.side > 0.0, 1.0, False, inside)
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
    depth = solid.absorption * min(0.0, ray.near - end)
    return Vec3(exp(depth.x), exp(depth.y), exp(depth.z))


@kernel
def is_outside(inside: Inside) -> bool:
    return inside.upper.a == NONE


@kernel
def holds(inside: Inside, solid: int) -> bool:
    return _holds(inside.upper, solid) or _holds(inside.lower, solid)


@kernel
def added(inside: Inside, solid: int) -> Inside:
    return Inside(_added(inside.upper, solid), _added(inside.lower, min(solid, inside.upper.d)))


@kernel
def without(inside: Inside, solid: int) -> Inside:
    if not holds(inside, solid):
        return inside
    return Inside(
        _without(inside.upper, solid, inside.lower.a), _without(inside.lower, solid, NONE)
    )


@kernel
def _around(media: Media, inside: Inside, point: Vec3) -> Inside:
    """A path that has left a solid by a hole in its mesh forgets it, once it is out of its box."""
    while not is_outside(inside):
        if touches(media.solids[inside.upper.a].box, Box(point, point)):
            break
        inside = without(inside, inside.upper.a)
    return inside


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
