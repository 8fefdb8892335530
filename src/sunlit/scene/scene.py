"""A whole scene, with the settings that its author chose for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sunlit.scene import checks
from sunlit.scene.camera import Camera
from sunlit.scene.errors import SceneError
from sunlit.scene.shapes import MAX_TRIANGLES, Mesh

INTEGRATORS = ("path_mis", "path_mats", "path_ems")
MAX_SPP = 2**24
MAX_DEPTH = 2**20


@dataclass(frozen=True, eq=False)
class Scene:
    """Objects, a camera and default settings. World space is right-handed, with +Y up.

    `spp` is samples for each pixel. `max_depth` counts surface bounces: 1 is direct light only,
    and `None` leaves it to Russian roulette. All integrators converge to one picture: `path_mats`
    samples materials alone, `path_ems` samples lights without MIS, and `path_mis` does both.
    """

    objects: Sequence[Mesh] = ()
    camera: Camera = field(default_factory=Camera)
    spp: int = 64
    seed: int = 0
    max_depth: int | None = None
    integrator: str = "path_mis"

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            objects=checks.each(checks.instance_of(Mesh, "meshes")),
            camera=checks.instance_of(Camera, "a Camera"),
            spp=checks.integer(1, MAX_SPP),
            seed=checks.integer(0, 2**32 - 1),
            max_depth=checks.optional(checks.integer(0, MAX_DEPTH)),
            integrator=checks.one_of(INTEGRATORS),
        )
        triangles = sum(len(mesh.triangles) for mesh in self.objects)
        if triangles > MAX_TRIANGLES:
            raise SceneError(
                f"the scene has {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}"
            )
