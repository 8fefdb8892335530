"""The things in a scene."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import checks, transforms
from sunlit.scene.errors import FieldError
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Material
from sunlit.scene.transforms import Matrix

MAX_TRIANGLES = 200_000_000


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles that share one material.

    `positions` is (n, 3) and `triangles` is (m, 3) indices into it. `normals` (n, 3) and `uvs`
    (n, 2) are optional. A triangle is flat-shaded if a corner's normal is missing, zero or not
    finite. Its front is the side of its normals, or without them the counter-clockwise side.
    """

    positions: NDArray[np.float64]
    triangles: NDArray[np.int32]
    normals: NDArray[np.float32] | None = None
    uvs: NDArray[np.float32] | None = None
    material: Material = field(default_factory=Diffuse)
    light: AreaLight | None = None
    to_world: Matrix = field(default_factory=transforms.identity)
    name: str = ""

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            positions=checks.array(np.float64, None, 3, limit=checks.MAX_COORDINATE),
            triangles=checks.array(np.int32, None, 3, limit=2**31 - 1),
            material=checks.instance_of(Material, "a material, such as Diffuse()"),
            light=checks.optional(checks.instance_of(AreaLight, "an AreaLight")),
            to_world=transforms.affine,
        )
        count = len(self.positions)
        checks.check_fields(
            self,
            normals=checks.optional(checks.array(np.float32, count, 3)),
            uvs=checks.optional(checks.array(np.float32, count, 2, limit=checks.MAX_COORDINATE)),
        )
        if self.triangles.size:
            for index in (self.triangles.min(), self.triangles.max()):
                if not 0 <= index < count:
                    raise FieldError("triangles", f"indices from 0 to {count - 1}", index)
