"""The two questions that the integrator asks about rays.

With `EMBREE`, it has the triangles and curves, and the project's own tracer has the other shapes.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.bvh import search_tree
from sunlit.kernels.geometry.embree import embree_closest_hit, embree_is_veiled, embree_occluded
from sunlit.kernels.geometry.listing import search_list
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.tracers import EMBREE, LIST, TREE, Tracer
from sunlit.kernels.maths.scalars import NONE


@kernel
def closest_hit(
    geometry: Geometry, tracer: Tracer, ray: Ray, from_camera: bool, coherent: bool
) -> Hit:
    """`coherent` is a hint that the lanes' rays run close together."""
    if EMBREE:
        best = embree_closest_hit(geometry, tracer.embree, ray, from_camera, coherent)
    else:
        best = replace(MISS, distance=ray.far)
    return _search(geometry, tracer, ray, from_camera, False, best)


@kernel
def occluded(geometry: Geometry, tracer: Tracer, ray: Ray) -> bool:
    if EMBREE and embree_occluded(tracer.embree, ray):
        return True
    unbounded = replace(MISS, distance=ray.far)
    return _search(geometry, tracer, ray, False, True, unbounded).primitive != NONE


@kernel
def may_be_veiled(geometry: Geometry, tracer: Tracer, ray: Ray) -> bool:
    """Whether the ray may meet a cut-out or glass. If not, `occluded` says all there is to say."""
    if not EMBREE or embree_is_veiled(tracer.embree, ray):
        return True
    unbounded = replace(MISS, distance=ray.far)
    return _search(geometry, tracer, ray, False, True, unbounded).primitive != NONE


@kernel
def _search(
    geometry: Geometry, tracer: Tracer, ray: Ray, from_camera: bool, any_will_do: bool, best: Hit
) -> Hit:
    if TREE:
        return search_tree(geometry, tracer.bvh, ray, from_camera, any_will_do, best)
    if LIST:
        return search_list(geometry, tracer.bvh, ray, from_camera, any_will_do, best)
    return best
