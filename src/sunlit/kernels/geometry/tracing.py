"""The two questions that the integrator asks about rays."""

from sunlit.compiler.language import kernel
from sunlit.kernels.buffers import Geometry, Tracer
from sunlit.kernels.geometry.embree import embree_closest_hit, embree_occluded
from sunlit.kernels.geometry.rays import Hit, Ray


@kernel
def closest_hit(
    geometry: Geometry, tracer: Tracer, ray: Ray, from_camera: bool, coherent: bool
) -> Hit:
    """`coherent` is a hint that the lanes' rays run close together."""
    return embree_closest_hit(geometry, tracer, ray, from_camera, coherent)


@kernel
def occluded(geometry: Geometry, tracer: Tracer, ray: Ray) -> bool:
    return embree_occluded(tracer, ray)
