"""From a log to notes. This is serial code, for the host.

A path's visits are in the order in which it made them, with each branch whole before the next. So
one pass backward adds up what each bounce led to.

Most visits teach little, so each is kept with a chance that follows its `score`: it is kept if its
`priority` is above a bar (Duffield et al. 2007).
"""

from sunlit.compiler.language import Buffer, Vector, float_bits, kernel, resources, struct, uint
from sunlit.kernels.learning.records import Log, Note, Observation
from sunlit.kernels.maths.scalars import INFINITY
from sunlit.kernels.sampling.sobol import scramble, to_unit_interval

SHADOW_RAY_COST = 0.5
"""As a share of the time for a bounce: its ray, and shading what it hits."""

_LEAST_SCORE = 0.1
_MOST_SCORE = 20.0


@struct
class Outcome(Vector):
    """Of a bounce."""

    found: float
    cost: float


@resources
class Digest:
    bar: float
    totals: Buffer[float]  # Each path's light at its end, times its `worth`. They are used up.
    owners: Buffer[int]  # For each visit, its path.
    outcomes: Buffer[Outcome]  # For each visit.
    notes: Buffer[Note]  # With room for all visits.
    count: Buffer[int]  # Of the notes.


@kernel
def digest_log(log: Log, digest: Digest) -> None:
    visits = log.count[0]
    for row in range(visits):
        parent = log.visits[row].parent
        digest.owners[row] = ~parent if parent < 0 else digest.owners[parent]
        digest.outcomes[row] = Outcome(0.0, 0.0)
    kept = 0
    for countdown in range(visits):
        row = visits - 1 - countdown
        visit = log.visits[row]
        path = digest.owners[row]
        emitted = _sound(digest.totals[path] - visit.after)
        digest.totals[path] = visit.before
        rays = float(visit.observation.weight > 0.0)
        bounce = digest.outcomes[row] + Outcome(emitted, rays)
        whole = bounce + Outcome(
            _sound(visit.after - visit.before), SHADOW_RAY_COST * visit.shadow_rays
        )
        if visit.parent >= 0:
            digest.outcomes[visit.parent] = digest.outcomes[visit.parent] + whole
        score = _LEAST_SCORE + min(_MOST_SCORE, whole.found)
        key = _key(visit.observation, visit.after + bounce.found)
        priority = score / (1.0 - to_unit_interval(scramble(key)))
        if priority > digest.bar:
            digest.notes[kept] = Note(
                visit.observation, bounce.found, bounce.cost, priority, score, key
            )
            kept += 1
    digest.count[0] = kept


@kernel
def _sound(light: float) -> float:
    """A shadow catcher's paths can be negative, and a rare one is not finite."""
    return light if 0.0 < light < INFINITY else 0.0


@kernel
def _key(observation: Observation, light: float) -> uint:
    place = observation.place
    key = scramble(float_bits(place.x) + float_bits(observation.direction.x) * 0x9E3779B9)
    key = scramble(key + float_bits(place.y) + float_bits(light) * 0x85EBCA6B)
    return key + float_bits(place.z) + float_bits(observation.direction.y) * 0xC2B2AE35
