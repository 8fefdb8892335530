"""The space that an animation's objects pass through."""

from collections.abc import Callable, Iterator

from sunlit.scene.changes import has_same_form, own_points
from sunlit.scene.faces import MeshFacts
from sunlit.scene.framing import Outline
from sunlit.scene.presence import ImagePeaks, array_peaks
from sunlit.scene.scene import Scene, framed_objects
from sunlit.scene.shapes import Shape
from sunlit.scene.survey import Survey, joint_hull
from sunlit.scene.twins import are_equal

_FIRST_LOOK = 5
_FEWEST_POSES = 17
_MOST_POSES = 500
_AFFORDABLE_WORK = 4e6  # In vertices.
_WORK_OF_AN_OBJECT = 200


def swept_outline(
    sampled: Callable[[int], Iterator[Scene]], images: ImagePeaks = array_peaks
) -> Outline:
    """The first pose's outline, widened to hold all. `sampled` gives some number of poses."""
    first, *others = sampled(_FIRST_LOOK)
    facts = MeshFacts()
    outline = Outline(framed_objects(first), images, facts, first.up)
    work = max((_work(first, each) for each in others), default=0)
    count = int(min(max(_AFFORDABLE_WORK / (1 + work), _FEWEST_POSES), _MOST_POSES))
    hulls = []
    for scene in sampled(count):
        if changed := _changed(first, scene):
            facts = MeshFacts(facts)
            survey = Survey(changed, (), facts)
            if clear := survey.clear_objects(images):
                survey = Survey(changed, clear, facts)
            hulls.append(survey.points)
            facts.drop_unused()
    return outline.widened(joint_hull(hulls))


def _changed(first: Scene, scene: Scene) -> list[Shape]:
    objects = framed_objects(scene)
    if len(objects) != len(first.objects):
        return [*objects]
    return [new for old, new in zip(first.objects, objects, strict=True) if not are_equal(old, new)]


def _work(first: Scene, scene: Scene) -> int:
    pairs = zip(first.objects, scene.objects, strict=False)
    return sum(
        _WORK_OF_AN_OBJECT + (0 if has_same_form(old, new) else len(own_points(new)))
        for old, new in pairs
        if old is not new
    )
