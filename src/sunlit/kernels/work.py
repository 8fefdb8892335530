"""What a device is asked to trace, and what it gives back."""

from sunlit.compiler.language import Buffer, resources, struct
from sunlit.kernels.learning.records import Brief, Log
from sunlit.kernels.maths.vectors import Vec3

# What a lap of a `resumable` loop counts as, in rough proportion to its time.
STEP_WORK = 1
RAY_WORK = 8
BOUNCE_WORK = 16


@struct
class Assignment:
    """A run of samples for one pixel. Pixels count along rows, from the top left."""

    pixel: int
    first_sample: int
    samples: int


@struct
class Tally:
    """Sums over samples. The first three are weighted by the filter's sign."""

    radiance: Vec3
    weight: float
    coverage: float
    rays: int
    nonfinite: int


@resources
class Work:
    assignments: Buffer[Assignment]
    tallies: Buffer[Tally]
    briefs: Buffer[Brief]  # For each assignment, in a render that learns.
    log: Log
