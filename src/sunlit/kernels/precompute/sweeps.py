"""Boxes around all the places that moving things pass through."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, struct
from sunlit.kernels.geometry.motion import Pose, carried, mean_scale, pose_at
from sunlit.kernels.geometry.records import Key
from sunlit.kernels.maths.boxes import EMPTY_BOX, Box, centre, grown, union
from sunlit.kernels.maths.frames import Frame, to_world
from sunlit.kernels.maths.scalars import ROUNDOFF, TAU
from sunlit.kernels.maths.vectors import Vec3, largest, length, maximum

_LARGEST_TURN = 0.1  # From one pose to the next, in radians.
_MARGIN = 256 * ROUNDOFF


@struct
class Sweep:
    """A box that is rounded by `radius`, in the space in which it is stored, and its keys."""

    box: Box
    radius: float
    first_key: int
    steps: int


@resources
class Sweeps:
    keys: Buffer[Key]
    sweeps: Buffer[Sweep]
    boxes: Buffer[Box]


@kernel
def sweep_boxes(job: Sweeps) -> None:
    for index in parallel(len(job.sweeps)):
        sweep = job.sweeps[index]
        whole = EMPTY_BOX
        for key in range(sweep.first_key, sweep.first_key + sweep.steps):
            whole = union(whole, _over_step(job.keys, key, sweep))
        job.boxes[index] = whole


@kernel
def _over_step(keys: Buffer[Key], key: int, sweep: Sweep) -> Box:
    angle = 2.0 * TAU * keys[key].arc
    count = 1 + int(angle / _LARGEST_TURN)
    whole = EMPTY_BOX
    for number in range(count + 1):
        whole = union(whole, _placed(pose_at(keys, key, 1, number / count), sweep))
    # Between two poses, a point strays from the chord by an eighth of its acceleration.
    before = keys[key]
    after = keys[key + 1]
    lever = max(_lever(before.arm, before.stretch, sweep), _lever(after.arm, after.stretch, sweep))
    change = Frame(
        after.stretch.x - before.stretch.x,
        after.stretch.y - before.stretch.y,
        after.stretch.z - before.stretch.z,
    )
    growth = _lever(after.arm - before.arm, change, sweep)
    sag = angle * (angle * lever + 2.0 * growth) / (8.0 * count * count)
    return grown(whole, sag + _MARGIN * (lever + _magnitude(whole)))


@kernel
def _placed(pose: Pose, sweep: Sweep) -> Box:
    middle = carried(pose, centre(sweep.box))
    half = 0.5 * (sweep.box.upper - sweep.box.lower)
    axes = pose.axes
    reach = to_world(Frame(abs(axes.x), abs(axes.y), abs(axes.z)), half)
    return grown(Box(middle - reach, middle + reach), sweep.radius * mean_scale(axes))


@kernel
def _lever(arm: Vec3, stretch: Frame, sweep: Sweep) -> float:
    """A bound on the distance of its points from the pivot."""
    box = _placed(Pose(arm, stretch), sweep)
    return length(maximum(-box.lower, box.upper))


@kernel
def _magnitude(box: Box) -> float:
    return largest(maximum(-box.lower, box.upper))
