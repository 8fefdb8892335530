"""A whole scene, with the settings that its author chose for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sunlit.errors import SceneError
from sunlit.scene import checks, media, transforms
from sunlit.scene.camera import Camera
from sunlit.scene.editing import Editable
from sunlit.scene.lights import Environment, Light
from sunlit.scene.media import Filling, Volume
from sunlit.scene.primitives import Box
from sunlit.scene.rigs import RIGS
from sunlit.scene.shapes import MAX_TRIANGLES, NO_SURFACE, Mesh, Shape, light_of
from sunlit.scene.sky import Sky

INTEGRATORS = ("auto", "path_mis", "path_mats", "path_ems", "whitted", "ao", "normals")
VIEWS = ("srgb", "linear", "aces", "agx", "neutral")
WHITE = 1.0, 1.0, 1.0
MAX_SPP = 2**24
MAX_DEPTH = 2**20

_any_shape = checks.instance_of(Shape, "shapes, such as Mesh or Sphere")


@dataclass(frozen=True, eq=False)
class Scene(Editable):
    """Objects, lights, a camera and default settings. World space is right-handed.

    `up` is "y" or "z". The automatic camera, the ground, the environment and a haze go by it.

    With no `camera`, the objects are framed. The `environment` may name a rig: "studio", "soft",
    "product", "dramatic" or "sunny". "auto" is the studio if the scene has no light of its own, and
    otherwise none. `ground` adds a floor that shows only the shadows that fall on it.

    With `transparent`, the camera does not see the environment, and the picture has an alpha
    channel. Otherwise it sees any `background` in its place: a colour that lights nothing, and that
    no view or exposure changes. A `medium` fills the space outside all solids. A `Volume` among the
    objects becomes a box that has it as its interior.

    `spp` is the mean number of samples for a pixel. `max_depth` counts surface bounces: 1 is direct
    light only, and `None` leaves it to Russian roulette. With `regularization`, each bounce adds
    that share of its roughness to later ones, which trades bias for less noise. `view` is how 8-bit
    files are encoded.

    `find`, `edit`, `move`, `swap`, `add` and `remove` reach what is in it by name.
    """

    objects: Sequence[Shape] = ()
    camera: Camera | None = None
    lights: Sequence[Light] = ()
    environment: Environment | Sky | str | None = "auto"
    ground: bool = False
    transparent: bool = False
    spp: int = 64
    seed: int = 0
    max_depth: int | None = None
    integrator: str = "auto"
    regularization: float = 0.0
    view: str = "srgb"
    medium: Filling | None = None
    up: str = "y"
    background: checks.Color | None = None

    def __post_init__(self) -> None:
        if isinstance(self.objects, Shape | Volume):
            object.__setattr__(self, "objects", [self.objects])
        if type(self.objects) is not _Objects:
            object.__setattr__(self, "objects", _checked_objects(self.objects))
        checks.check_fields(
            self,
            camera=checks.optional(checks.instance_of(Camera, "a Camera")),
            lights=checks.each(checks.instance_of(Light, "point, spot or sun lights")),
            environment=_environment,
            ground=checks.boolean,
            transparent=checks.boolean,
            spp=checks.integer(1, MAX_SPP),
            seed=checks.integer(0, 2**32 - 1),
            max_depth=checks.optional(checks.integer(0, MAX_DEPTH)),
            integrator=checks.one_of(INTEGRATORS),
            regularization=checks.fraction,
            view=checks.one_of(VIEWS),
            medium=media.filling,
            up=transforms.up_axis,
            background=checks.optional(checks.color(1)),
        )

    def page(self) -> tuple[float, ...] | None:
        """The colour that the camera sees in place of the environment. Alpha is exact on white."""
        page: Any = WHITE if self.transparent else self.background
        return page and tuple(page)


class _Objects(tuple[Shape, ...]):
    """Objects that were checked, so that a change of setting costs nothing for each."""

    __slots__ = ()


def _checked_objects(given: Any) -> _Objects:
    is_plain = isinstance(given, list | tuple) and all(
        issubclass(kind, Shape) for kind in {*map(type, given)}
    )
    objects = _Objects(given if is_plain else checks.each(_shape)("objects", given))
    # Instances share their triangles, unless they glow.
    meshes = [each for each in objects if isinstance(each, Mesh)]
    if sum([len(each.triangles) for each in meshes]) <= MAX_TRIANGLES:
        return objects
    stored = {id(m if m.light else m.triangles): len(m.triangles) for m in meshes}
    if (count := sum(stored.values())) > MAX_TRIANGLES:
        raise SceneError(f"the scene has {count:,} triangles; the limit is {MAX_TRIANGLES:,}")
    return objects


def framed_objects(scene: Scene) -> Sequence[Shape]:
    """In a scene with no objects, a volume that fills it is the subject.

    If the camera sees nothing but lamps, it frames the hidden ones, for their shadows.
    """
    if not scene.objects and isinstance(scene.medium, Volume):
        return [_boxed(scene.medium)]
    if any(each.material.visible and not light_of(each) for each in scene.objects):
        return scene.objects
    return [*map(revealed, scene.objects)]


def revealed(shape: Shape) -> Shape:
    """As it would be if its material were `visible`."""
    material = shape.material
    return shape if material.visible else replace(shape, material=replace(material, visible=True))


def _shape(field: str, value: Any) -> Any:
    if isinstance(value, Volume):
        return _boxed(value)
    return _any_shape(field, value)


def _boxed(volume: Volume) -> Mesh:
    box = Box((0.5, 0.5, 0.5), to_world=volume.to_world, name=volume.name, priority=volume.priority)
    return replace(box, material=NO_SURFACE, interior=volume)


def _environment(field: str, value: Any) -> Any:
    if value is None or (isinstance(value, str) and value in ("auto", *RIGS)):
        return value
    description = f"an Environment, a Sky, None, or one of auto, {', '.join(RIGS)}"
    return checks.instance_of(Environment | Sky, description)(field, value)
