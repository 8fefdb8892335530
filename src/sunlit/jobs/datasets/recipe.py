"""What a data set is to be like, whichever model it shows."""

from dataclasses import dataclass
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.files.sources import quote
from sunlit.formats.poses.nerf import SPLITS
from sunlit.formats.poses.poses import Poses, Setting
from sunlit.scene.layouts import MAX_VIEWS

MAPS = "depth", "normal", "mask", "flow"


@dataclass(frozen=True)
class Recipe:
    """`split` has the number of views in each part that has any. `poses` replace the `layout`.

    `jitter` is in degrees. A camera also steps back by up to `distance_jitter` of its distance.
    `maps` are saved in files of their own, and `time` is in seconds into the model's animation.
    """

    layout: str = "ring"
    poses: Poses | None = None
    split: tuple[tuple[str, int], ...] = ()
    jitter: float = 0.0
    distance_jitter: float = 0.0
    environments: tuple[Path, ...] = ()
    normalize: bool = False
    maps: tuple[str, ...] = ()
    colmap: bool = False
    time: float | None = None

    @property
    def setting(self) -> Setting:
        """That of the results. NeRF's parsers take the model's size and axes for granted."""
        return Setting(True, "z") if self.split else Setting(self.normalize)


def parse_split(text: str) -> tuple[tuple[str, int], ...]:
    """From such as "train=100,val=10,test=20"."""
    counts: dict[str, int] = {}
    for part in text.split(","):
        name, _, count = (word.strip() for word in part.partition("="))
        if name not in SPLITS or name in counts or not (count.isdecimal() and len(count) < 10):
            expected = "each of train, val and test at most once, as in train=100,val=10,test=20"
            raise SceneError(f"{quote(part)} is no part of a split; name {expected}")
        counts[name] = int(count)
    if not counts.get("train"):
        raise SceneError("a split needs at least one view to train on")
    if sum(counts.values()) > MAX_VIEWS:
        raise SceneError(f"a split may have up to {MAX_VIEWS:,} views in all")
    return tuple((name, counts[name]) for name in SPLITS if counts.get(name))
