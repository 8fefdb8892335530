"""The normals of height maps, by their gradient on the surface (Mikkelsen 2010)."""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import SHAPES, Geometry
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.geometry.triangles import corners_of
from sunlit.kernels.materials.records import Relief
from sunlit.kernels.maths.frames import frame_around
from sunlit.kernels.maths.scalars import PI, ROUNDOFF, ratio
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    cross,
    dot,
    largest,
    length,
    normalize,
    reject,
)
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.world import World

_LEAST_STEP = 256.0 * ROUNDOFF  # Of a coordinate, or a slope would be mostly rounding.


@struct
class _Chart:
    """How a surface changes around a point."""

    to_b: Vec3  # The gradients of a triangle's barycentric coordinates.
    to_c: Vec3
    curvature: float
    uv_length: float  # How far a unit of UVs reaches.


@kernel
def bumped_normal(world: World, hit: Hit, surface: Surface, relief: Relief) -> Vec3:
    """On the side that the ray came from. Heights rise toward the front."""
    outward = surface.normal * surface.side
    chart = _chart(world.geometry, hit, outward)
    step = max(relief.step * chart.uv_length, _LEAST_STEP * largest(abs(surface.position)))
    frame = frame_around(outward)
    heights = ZERO
    for corner in range(3):
        offset = step * (frame.x if corner == 1 else frame.y if corner == 2 else ZERO)
        shift = Vec2(dot(offset, chart.to_b), dot(offset, chart.to_c))
        moved = replace(hit, barycentrics=hit.barycentrics + shift)
        normal = normalize(along(outward, offset, chart.curvature))
        point = texture_point(world.geometry, moved, surface.position + offset, normal, 0.0)
        heights = Vec3(heights.y, heights.z, eval_texture(world.textures, relief.height, point).x)
    gradient = frame.x * (heights.y - heights.x) + frame.y * (heights.z - heights.x)
    scale = relief.scale * chart.uv_length if relief.is_in_uvs else relief.scale
    smooth = surface.shading_normal
    return normalize(along(smooth, reject(gradient, smooth), -surface.side * ratio(scale, step)))


@kernel
def _chart(geometry: Geometry, hit: Hit, outward: Vec3) -> _Chart:
    if SHAPES and hit.primitive >= geometry.first_polyhedron:
        return _Chart(ZERO, ZERO, 0.0, 1.0)
    if SHAPES and hit.primitive >= geometry.first_sphere:
        radius = geometry.spheres[hit.primitive - geometry.first_sphere].radius
        return _Chart(ZERO, ZERO, 1.0 / radius, PI * radius)
    corners = corners_of(geometry, hit.primitive, hit.instance)
    b = corners.b.position - corners.a.position
    c = corners.c.position - corners.a.position
    area = dot(cross(b, c), outward)
    uv_b = corners.b.uv - corners.a.uv
    uv_c = corners.c.uv - corners.a.uv
    uv_area = abs(uv_b.x * uv_c.y - uv_b.y * uv_c.x)
    uv_length = sqrt(abs(area) / uv_area) if uv_area > 0.0 else length(b)
    return _Chart(cross(c, outward) / area, cross(outward, b) / area, 0.0, uv_length)
