"""Lobes whose value, sampling and density a user has written."""

from dataclasses import replace

from sunlit.compiler.ambient import ambient
from sunlit.compiler.language import Flag, Switch, dispatch, kernel, struct
from sunlit.kernels.materials.lobes import NO_LOBES, NO_RESPONSE, Lobes, OwnLobe, OwnWords, Response
from sunlit.kernels.maths.scalars import INFINITY, clamp
from sunlit.kernels.maths.vectors import (
    ONE,
    ZERO,
    Vec2,
    Vec3,
    Vec4,
    average,
    dot,
    maximum,
    minimum,
    normalize,
    splat,
    xyz,
)
from sunlit.kernels.textures.records import Textures
from sunlit.scene.checks import MAX_RADIANCE

UNGUARDED = Flag("users' lobes whose invalid values are kept, for `check` to find")

VALUES = Switch("the values of users' lobes", Vec4)
"""Each gives the BSDF, and then the density."""
SAMPLES = Switch("the sampling of users' lobes", Vec4)

_LEAST_CHANCE = 0.02


@struct
class Query:
    words: OwnWords
    outgoing: Vec3
    given: Vec3  # The incoming direction, or three random numbers.


@kernel
def own_lobes(kind: int, words: OwnWords, albedo: Vec3, transmits: bool) -> Lobes:
    """The `albedo` is only the user's guess, so even a black one gets some samples."""
    color = minimum(ONE, maximum(ZERO, albedo))
    lobe = OwnLobe(max(_LEAST_CHANCE, average(color)), kind, ONE, transmits, words)
    return replace(NO_LOBES, own=lobe, albedo=color)


@kernel
def eval_own(lobe: OwnLobe, outgoing: Vec3, incoming: Vec3) -> Response:
    if lobe.chance == 0.0 or not _reaches(lobe, incoming):
        return NO_RESPONSE
    textures = ambient(Textures)
    query = Query(lobe.words, outgoing, incoming)
    found = dispatch(VALUES, lobe.kind, textures.tables, 0, textures, query)
    if not UNGUARDED:
        found = _valid(found)
    return Response(lobe.weight * xyz(found) * abs(incoming.z), lobe.chance * found.w)


@kernel
def sample_own(lobe: OwnLobe, outgoing: Vec3, u: Vec2, choice: float) -> Vec3:
    """Zero if the light leaves on a side that the lobe does not reach."""
    textures = ambient(Textures)
    query = Query(lobe.words, outgoing, Vec3(u.x, u.y, choice))
    drawn = dispatch(SAMPLES, lobe.kind, textures.tables, 0, textures, query)
    if UNGUARDED and not dot(xyz(drawn), xyz(drawn)) < INFINITY:
        return xyz(drawn)
    incoming = normalize(xyz(drawn))
    return incoming if _reaches(lobe, incoming) and dot(incoming, incoming) > 0.5 else ZERO


@kernel
def _valid(found: Vec4) -> Vec4:
    """NaN gives 0."""
    color = minimum(splat(MAX_RADIANCE), maximum(ZERO, xyz(found)))
    return Vec4(color.x, color.y, color.z, clamp(found.w, 0.0, MAX_RADIANCE))


@kernel
def _reaches(lobe: OwnLobe, incoming: Vec3) -> bool:
    return incoming.z > 0.0 or (lobe.transmits and incoming.z < 0.0)
