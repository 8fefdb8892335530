"""What a checkpoint is a picture of, in a form that stays the same from one release to the next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sunlit.errors import SceneError
from sunlit.files.sources import excerpt
from sunlit.rendering.checkpoints.content import Digests, fields_of, sha256
from sunlit.rendering.checkpoints.looks import LOOK, Change, changes_to
from sunlit.rendering.checkpoints.version1 import Version1Digests
from sunlit.scene.camera import Camera
from sunlit.scene.scene import Scene
from sunlit.scene.staging import studio

if TYPE_CHECKING:
    from sunlit.rendering.prepared import PreparedScene

Parts: TypeAlias = dict[str, Any]
"""Plain values and digests, by the name that a message gives each."""

_OBJECTS = "objects, materials and textures"
_LIGHTS = "lights and environment"
_CAMERA = "camera and filter"
_OTHERS = "other settings"

_FREE_FIELDS = "spp", "seed", "view"
_NAMED_FIELDS = (
    *("objects", "ground", "lights", "environment", "camera"),
    *("integrator", "max_depth", "regularization", "transparent"),
)


@dataclass(frozen=True)
class Identity:
    """`parts` is by format version. A file holds the older forms too, to merge with older files."""

    parts: dict[int, Parts]
    look: int
    changes: list[Change]

    @property
    def version(self) -> int:
        return max(self.parts)

    @property
    def latest(self) -> Parts:
        return self.parts[self.version]

    def difference(self, other: "Identity") -> str | None:
        """In words, the first way in which this render is not the other."""
        version = min(self.version, other.version)
        ours = self.parts[version]
        theirs = other.parts[version]
        looks = f"it has look {self.look}, not {other.look}"
        for part in theirs | ours:
            if (value := ours.get(part)) != theirs.get(part):
                cause = excerpt(f"its {part} is {value}, not {theirs.get(part)}")
                if part in (_OBJECTS, _LIGHTS, _CAMERA, _OTHERS):
                    cause = f"the {part} differ"
                    if self.look != other.look:
                        cause += f" ({looks}, so one file may also load or be framed differently)"
                return cause
        for change in self.changes + other.changes:
            if change.look > min(self.look, other.look):
                return f"{looks}, and look {change.look} changed {excerpt(change.what)}"
        return None


ANONYMOUS = Identity({}, LOOK, [])
"""For a render that has no checkpoint file."""


class Subject(NamedTuple):
    """The share of an identity that no option of a render can change."""

    parts: dict[int, Parts]
    changes: list[Change]


def identify_subject(prepared: "PreparedScene") -> Subject:
    if prepared.changed_images:
        raise SceneError(
            f"{prepared.changed_images[0]} changed while it was being read, so a checkpoint "
            "cannot say what was rendered; try again"
        )
    current = Digests(prepared.image_digests)
    old = Version1Digests(current)
    staged = prepared.staged
    described = prepared.scene
    shared: Parts = {
        "texture memory": prepared.budget.mebibytes if prepared.packed.has_shrunk_images else None
    }
    others = [each for each in fields_of(Scene) if each.name not in _FREE_FIELDS + _NAMED_FIELDS]
    if settings := current.of_fields(staged, others):
        shared[_OTHERS] = sha256(*settings).hex()
    # The studio's pixels come from trigonometry, whose last digits differ between machines.
    environment = "studio" if staged.environment is studio() else staged.environment
    parts = {
        2: {
            _OBJECTS: current.of(staged.objects).hex(),
            _LIGHTS: current.of([staged.lights, environment]).hex(),
        },
        1: {
            _OBJECTS: old.of([described.objects, described.ground]).hex(),
            _LIGHTS: old.of([described.lights, described.environment]).hex(),
        },
    }
    return Subject(
        {version: each | shared for version, each in parts.items()}, changes_to(prepared)
    )


def identify(subject: Subject, scene: Scene, camera: Camera) -> Identity:
    """`scene` and `camera` have the render's options applied. The seed is no part of it."""
    current = Digests({})
    parts = {
        version: subject.parts[version]
        | {
            "width": camera.width,
            "height": camera.height,
            _CAMERA: digests.of(camera).hex(),
            "integrator": scene.integrator,
            "max depth": scene.max_depth,
            "regularization": scene.regularization,
            "transparency": bool(scene.transparent),
        }
        for version, digests in ((2, current), (1, Version1Digests(current)))
    }
    return Identity(parts, LOOK, subject.changes)
