"""The normals of height maps, by their gradient on the surface (Mikkelsen 2010)."""

from dataclasses import replace

from sunlit.compiler.language import kernel, sqrt, stage, struct
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.curves import is_curve
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import SHAPES, Geometry
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.geometry.triangles import corners_at
from sunlit.kernels.materials.records import Relief
from sunlit.kernels.maths.frames import frame_around, frame_toward, to_world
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
from sunlit.kernels.textures.footprints import if_broad
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.world import World

_LEAST_STEP = 256.0 * ROUNDOFF  # Of a coordinate, or a slope would be mostly rounding.
_LEAST_UV_STEP = 64.0 * ROUNDOFF
_STEP_IN_WIDTHS = 1 / 16  # Of a pixel.
_USUAL_SPREAD = 1e-3  # For photons, which have no width.


@struct
class _Chart:
    """How a surface changes around a point."""

    to_b: Vec3  # The gradients of a triangle's barycentric coordinates.
    to_c: Vec3
    curvature: float
    uv_length: float  # How far a unit of UVs reaches.
    uv_size: float  # Its largest UV, which bounds their rounding.
    along_u: Vec3  # The position's derivatives. They are zero unless a triangle's UVs have area.
    along_v: Vec3


@stage
def bumped_normal(world: World, hit: Hit, surface: Surface, relief: Relief, width: float) -> Vec3:
    """On the side that a ray of this `width` came from. Heights rise toward the front."""
    outward = surface.normal * surface.side
    chart = _chart(world.geometry, hit, outward)
    step = _step(relief, chart, width if width > 0.0 else _USUAL_SPREAD * hit.distance)
    step = max(step, _LEAST_STEP * largest(abs(surface.position)))
    frame = frame_around(outward)
    heights = ZERO
    for corner in range(3):
        offset = step * (frame.x if corner == 1 else frame.y if corner == 2 else ZERO)
        shift = Vec2(dot(offset, chart.to_b), dot(offset, chart.to_c))
        moved = replace(hit, barycentrics=hit.barycentrics + shift)
        normal = normalize(along(outward, offset, chart.curvature))
        point = texture_point(
            world.geometry, moved, surface.position + offset, normal, if_broad(width)
        )
        heights = Vec3(heights.y, heights.z, eval_texture(world.textures, relief.height, point).x)
    gradient = frame.x * (heights.y - heights.x) + frame.y * (heights.z - heights.x)
    uv_length = chart.uv_length
    smooth = surface.shading_normal
    if relief.is_in_tangent_frame and length(chart.along_u) > 0.0:
        uv_length = length(chart.along_u)
        axes = frame_toward(smooth * surface.side, chart.along_u / uv_length)
        slopes = Vec3(dot(gradient, chart.along_u), dot(gradient, chart.along_v), 0.0)
        gradient = to_world(axes, slopes / uv_length)
    scale = relief.scale * uv_length if relief.is_in_uvs else relief.scale
    return normalize(along(smooth, reject(gradient, smooth), -surface.side * ratio(scale, step)))


@kernel
def _step(relief: Relief, chart: _Chart, width: float) -> float:
    if relief.step > 0.0:
        return max(relief.step, _LEAST_UV_STEP * chart.uv_size) * chart.uv_length
    return max(relief.least_step, _STEP_IN_WIDTHS * width)


@kernel
def _chart(geometry: Geometry, hit: Hit, outward: Vec3) -> _Chart:
    if is_curve(geometry, hit.primitive) or (SHAPES and hit.primitive >= geometry.first_polyhedron):
        return _Chart(ZERO, ZERO, 0.0, 1.0, 0.0, ZERO, ZERO)
    if SHAPES and hit.primitive >= geometry.first_sphere:
        radius = geometry.spheres[hit.primitive - geometry.first_sphere].radius
        return _Chart(ZERO, ZERO, 1.0 / radius, PI * radius, 0.0, ZERO, ZERO)
    corners = corners_at(geometry, hit)
    b = corners.b.position - corners.a.position
    c = corners.c.position - corners.a.position
    area = dot(cross(b, c), outward)
    uv_b = corners.b.uv - corners.a.uv
    uv_c = corners.c.uv - corners.a.uv
    uv_area = uv_b.x * uv_c.y - uv_b.y * uv_c.x
    over_uv_area = 1.0 / uv_area if uv_area != 0.0 else 0.0
    return _Chart(
        to_b=cross(c, outward) / area,
        to_c=cross(outward, b) / area,
        curvature=0.0,
        uv_length=sqrt(abs(area / uv_area)) if uv_area != 0.0 else length(b),
        uv_size=max(_size(corners.a.uv), max(_size(corners.b.uv), _size(corners.c.uv))),
        along_u=(b * uv_c.y - c * uv_b.y) * over_uv_area,
        along_v=(c * uv_b.x - b * uv_c.x) * over_uv_area,
    )


@kernel
def _size(uv: Vec2) -> float:
    return max(abs(uv.x), abs(uv.y))
