"""What a checkpoint is a picture of, in a form that stays the same from one release to the next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sunlit.errors import SceneError
from sunlit.files.sources import excerpt
from sunlit.kernels.textures.footprints import BROAD
from sunlit.rendering.checkpoints.content import Digests, fields_of, sha256
from sunlit.rendering.checkpoints.interiors import Interiors, interiors_of, miswound_objects
from sunlit.rendering.checkpoints.looks import (
    CAUSTICS,
    LOOK,
    Change,
    changes_to,
    changes_with_options,
)
from sunlit.rendering.checkpoints.version1 import Version1Digests
from sunlit.scene.camera import Camera, heights_of
from sunlit.scene.rigs import rig
from sunlit.scene.scene import Scene
from sunlit.scene.sky import Sky

if TYPE_CHECKING:
    from sunlit.rendering.prepared import PreparedScene

Parts: TypeAlias = dict[str, Any]
"""Plain values and digests, by the name that a message gives each."""

_OBJECTS = "objects, materials and textures"
_LIGHTS = "lights and environment"
_CAMERA = "camera and filter"
_OTHERS = "other settings"
_SOLIDS = "objects that count as solids"
_DIGESTS = _OBJECTS, _LIGHTS, _CAMERA, _OTHERS, _SOLIDS

_FREE_FIELDS = "spp", "seed", "view"
_NAMED_FIELDS = (
    *("objects", "ground", "lights", "environment", "camera"),
    *("integrator", "max_depth", "regularization", "transparent", "background"),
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
        differing = [part for part in theirs | ours if ours.get(part) != theirs.get(part)]
        for part in differing:
            if part not in _DIGESTS:
                return excerpt(f"its {part} is {ours.get(part)}, not {theirs.get(part)}")
        looks = f"it has look {self.look}, not {other.look}"
        for change in self.changes + other.changes:
            if change.look > min(self.look, other.look):
                return f"{looks}, and look {change.look} changed {excerpt(change.what)}"
        if differing:
            hint = f" ({looks}, so one file may also load or be framed differently)"
            return f"the {differing[0]} differ" + hint * (self.look != other.look)
        # Both integrators are stored as "path_mis", and differ only by these caustics.
        if (CAUSTICS in self.changes) != (CAUSTICS in other.changes):
            names = ("auto", "path_mis") if CAUSTICS in self.changes else ("path_mis", "auto")
            return f"its integrator is {names[0]}, not {names[1]}"
        return None


ANONYMOUS = Identity({}, LOOK, [])
"""For a render that has no checkpoint file."""


class Subject(NamedTuple):
    """The share of an identity that no option of a render can change.

    `decisive` has the solids that would look different if their material were `relative`.
    """

    parts: dict[int, Parts]
    changes: list[Change]
    interiors: Interiors
    decisive: list[int]


def identify_subject(prepared: "PreparedScene") -> Subject:
    if changed := prepared.changed_images():
        raise SceneError(
            f"{changed[0]} changed while it was being read, so a checkpoint "
            "cannot say what was rendered; try again"
        )
    current = Digests(prepared.image_digests())
    old = Version1Digests(current)
    staged = prepared.staged
    described = prepared.scene
    shared: Parts = {
        "texture memory": prepared.budget.mebibytes if prepared.packed.has_shrunk_images else None
    }
    if BROAD in prepared.packed.flags:
        shared["texture filtering"] = "broad"
    others = [each for each in fields_of(Scene) if each.name not in _FREE_FIELDS + _NAMED_FIELDS]
    settings = current.of_fields(staged, others)
    if staged.medium:  # The haze reaches above the scene's own camera, whichever is used.
        settings += map(current.of, heights_of(staged.camera, staged.up))
    if settings:
        shared[_OTHERS] = sha256(*settings).hex()
    # The pixels of a sky and of a rig have last digits that differ between machines.
    lit = described if isinstance(described.environment, Sky) else staged
    environment = "studio" if lit.environment is rig("studio") else lit.environment
    if isinstance(described.environment, str) and lit.environment:
        environment = described.environment.replace("auto", "studio")
    parts = {
        2: {
            _OBJECTS: current.of(staged.objects).hex(),
            _LIGHTS: current.of([lit.lights, environment]).hex(),
        },
        1: {
            _OBJECTS: old.of([described.objects, described.ground]).hex(),
            _LIGHTS: old.of([described.lights, described.environment]).hex(),
        },
    }
    return Subject(
        {version: each | shared for version, each in parts.items()},
        changes_to(prepared),
        interiors_of(prepared.packed),
        prepared.packed.nested + miswound_objects(prepared.packed),
    )


def identify(subject: Subject, scene: Scene, camera: Camera) -> Identity:
    """`scene` and `camera` have the render's options applied. The seed is no part of it."""
    current = Digests({})
    around = subject.interiors.around(camera)
    decisive = sorted({*subject.decisive, *around})
    solids = {_SOLIDS: current.of(decisive).hex()} if decisive else {}
    page = None if scene.transparent else scene.page()
    background = {"background": [round(each, 6) for each in page]} if page else {}
    parts = {
        version: subject.parts[version]
        | solids
        | {
            "width": camera.width,
            "height": camera.height,
            _CAMERA: digests.of(camera).hex(),
            "integrator": "path_mis" if scene.integrator == "auto" else scene.integrator,
            "max depth": scene.max_depth,
            "regularization": scene.regularization,
            "transparency": bool(scene.transparent),
        }
        | background
        for version, digests in ((2, current), (1, Version1Digests(current)))
    }
    return Identity(parts, LOOK, changes_with_options(subject.changes, scene, bool(around)))
