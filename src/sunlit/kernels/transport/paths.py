"""All that a path carries from one stage to the next."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Cone, Hit, Ray
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.sampling.sobol import Sampler


@struct
class Path:
    ray: Ray
    hit: Hit  # Where the ray ends or, until it is traced, the face that it has left.
    depth: int  # How many surfaces it has shaded.
    sampler: Sampler
    throughput: Vec3
    pdf: float  # Of the ray's direction; 0 if sampling a light could not have found it.
    normal: Vec3  # Of the receiver that the ray left.
    radiance: Vec3
    rays: int
    filter_sign: float
    is_alive: bool
    cone: Cone
    eta: float  # The index here over the index at the camera.
    medium: int  # The material that it is inside.
    outer_medium: int
    roughness: float  # What regularisation adds from here on.


@kernel
def gather(path: Path, radiance: Vec3) -> Path:
    return replace(path, radiance=path.radiance + path.throughput * radiance)
