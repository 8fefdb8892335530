"""A render from start to end: term by term, with what each has taught."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sunlit.kernels.transport.view import View
from sunlit.rendering.executors.base import Executor, Term
from sunlit.rendering.exposure import Exposure, Progress
from sunlit.rendering.film import Film
from sunlit.rendering.learning.course import Course
from sunlit.rendering.learning.notebook import Notebook
from sunlit.rendering.photons.maps import volley_seed
from sunlit.rendering.photons.tuning import tuned
from sunlit.scene.scene import MAX_SPP

# Photons pay if camera paths would find the same light with more relative variance than these.
# In the first term they must also pay for their scouting. A cache leaves less noise to hide theirs.
_FIRST_TOLERANCE = 8.0
_PLAIN_TOLERANCE = 2.0
_LEARNED_TOLERANCE = 0.3
_REHEARSAL = 2 * MAX_SPP  # No volley has this number.


def expose(
    film: Film,
    executor: Executor,
    view: View,
    spp: int,
    time_limit: float | None = None,
    report: Callable[[Progress], bool | None] = lambda _: False,
    course: Course | None = None,
) -> Progress:
    """Add samples until there are `spp`, time is up, or `report` returns true.

    The time limit waits until each pixel has a sample and this call has added some. With no
    `course`, nothing is learned.
    """
    exposure = Exposure(film, executor, spp, time_limit, report)
    if film.counts.min() >= spp:
        exposure.is_over()
        return exposure.progress
    plan = executor.scout(view, _FIRST_TOLERANCE)
    if course is None or (course.lesson.number == 0 and spp <= course.lesson.term.stop):
        exposure.fill(Term(view, plan, None, False, spp), None)
        return exposure.progress
    has_scouted = plan is not None
    while True:
        lesson = course.lesson
        if lesson.number > 0 and not has_scouted:
            plan = executor.scout(view, _LEARNED_TOLERANCE if course.is_hard else _PLAIN_TOLERANCE)
            has_scouted = True
        term = Term(view, plan and tuned(plan, lesson.tuning), lesson, True, lesson.term.stop)
        if course.needs_rehearsal:
            goes_on = _rehearse(exposure, course, term, len(film.counts))
        elif term.spp < spp:
            goes_on = _study(exposure, course, term)
        else:
            exposure.fill(replace(term, takes_notes=False, spp=spp), None)
            goes_on = False
        if not goes_on:
            return exposure.progress


def _rehearse(exposure: Exposure, course: Course, term: Term, pixels: int) -> bool:
    """With random numbers of its own, since a guide must not depend on those that it will guide."""
    notebook = Notebook(course.lesson)
    view = replace(term.view, seed=volley_seed(term.view, _REHEARSAL))
    ends = np.full(pixels, course.lesson.term.start + course.rehearsal_samples, np.int32)
    if goes_on := exposure.take_notes(replace(term, view=view), ends, notebook):
        course.rehearse(notebook, term.plan)
    return goes_on


def _study(exposure: Exposure, course: Course, term: Term) -> bool:
    """Checkpoints hold no notes, so those of a term that was broken off are first taken anew."""
    notebook = Notebook(course.lesson)
    goes_on = exposure.retake_notes(term, notebook) and exposure.fill(term, notebook)
    if goes_on:
        course.advance(notebook, term.plan)
    return goes_on
