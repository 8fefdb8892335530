"""A scene that changes with time."""

from collections.abc import Callable
from dataclasses import dataclass

from sunlit.scene import checks
from sunlit.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Animation:
    """`pose` gives the scene at a time, in seconds from 0 to `duration`.

    Its scenes list the same objects in the same order. What does not change is the very same object
    in each, and what only moves keeps its arrays, so that a renderer has little to update.
    One that `loops` ends as it begins.
    """

    pose: Callable[[float], Scene]
    duration: float = 0.0
    fps: float = 24.0
    loops: bool = False

    def __post_init__(self) -> None:
        checks.check_fields(self, duration=checks.number(0), fps=checks.number(0, exclusive=True))

    @classmethod
    def still(cls, scene: Scene) -> "Animation":
        return cls(lambda _: scene)

    def at(self, time: float) -> Scene:
        """The scene at a time in seconds. It rests before the start and after the end."""
        seconds = checks.number()("time", time)
        scene = self.pose(min(max(seconds, 0.0), self.duration))
        checked: Scene = checks.instance_of(Scene, "a Scene")("what pose returns", scene)
        return checked
