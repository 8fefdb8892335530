"""From a pixel to the start of a path."""

from dataclasses import replace

from sunlit.compiler.language import Buffer, kernel, mad, stage, struct
from sunlit.kernels.geometry.motion import pose_at
from sunlit.kernels.geometry.rays import MISS, Cone, Ray
from sunlit.kernels.geometry.records import MOTION
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.materials.records import HIDDEN
from sunlit.kernels.maths.frames import Frame, to_world
from sunlit.kernels.maths.vectors import UP, ZERO, Vec2, Vec3, dot, length
from sunlit.kernels.sampling.sobol import Decision, Sampler, sample_1d, sample_2d, start_sampler
from sunlit.kernels.sampling.warps import sample_disk
from sunlit.kernels.transport.hiding import as_seen, slip_between, slipped
from sunlit.kernels.transport.paths import Path, new_path
from sunlit.kernels.transport.view import CAMERA_MOTION, IMMERSED, Camera, FilterCell, View
from sunlit.kernels.transport.visibility import solids_around
from sunlit.kernels.world import World


@struct
class FilterSample:
    offset: Vec2  # From the pixel's centre, in pixels.
    sign: float


@struct
class Beam:
    ray: Ray
    cone: Cone


@stage
def start_path(world: World, tracer: Tracer, view: View, pixel: int, sample: int) -> Path:
    sampler = start_sampler(view.seed, pixel, sample)
    placed = sample_filter(view.filter, sample_2d(sampler, Decision.PIXEL, 0))
    time = sample_time(view, sampler) if MOTION or CAMERA_MOTION else 0.0
    beam = camera_ray(camera_at(view, time), pixel, placed.offset, sampler, time)
    path = new_path(beam.ray, sampler)
    if IMMERSED:
        outward = replace(beam.ray, far=beam.ray.near + view.camera.reach)
        path = replace(path, inside=solids_around(world, tracer, outward, MISS))
        if HIDDEN:  # It sees as if it had come in from outside them.
            path = slipped(path, slip_between(world, as_seen(world, path.inside), path.inside))
    return replace(path, filter_sign=placed.sign, cone=beam.cone, sees_page=True, is_in_view=True)


@kernel
def sample_time(view: View, sampler: Sampler) -> float:
    return mad(sample_1d(sampler, Decision.TIME, 0), view.shutter.y, view.shutter.x)


@kernel
def camera_at(view: View, time: float) -> Camera:
    if not CAMERA_MOTION:
        return view.camera
    pose = pose_at(view.keys, 0, len(view.keys) - 1, time)
    unit = 1.0 / length(pose.axes.z)  # Distances are in the world's units.
    axes = Frame(pose.axes.x * unit, pose.axes.y * unit, pose.axes.z * unit)
    return replace(view.camera, position=pose.position, axes=axes)


@kernel
def sample_filter(cells: Buffer[FilterCell], u: Vec2) -> FilterSample:
    """Importance-sample the filter, so that a sample serves one pixel (Ernst et al. 2006)."""
    place = u * len(cells)
    column = int(place.x)
    row = int(place.y)
    x = cells[column]
    y = cells[row]
    offset = Vec2(mad(place.x - column, x.width, x.start), mad(place.y - row, y.width, y.start))
    return FilterSample(offset, x.sign * y.sign)


@kernel
def camera_ray(camera: Camera, pixel: int, offset: Vec2, sampler: Sampler, time: float) -> Beam:
    row = pixel // camera.width
    raster = Vec2(pixel - row * camera.width, row) + 0.5 + offset
    pitch = 2.0 * camera.half_size / Vec2(camera.width, camera.height)
    screen = camera.half_size + camera.shift - raster * pitch
    start = ZERO
    aim = Vec3(screen.x, screen.y, 1.0)
    size = min(pitch.x, pitch.y)
    cone = Cone(0.0, size / dot(aim, aim))
    if camera.is_orthographic:
        start = Vec3(screen.x, screen.y, 0.0)
        aim = UP
        cone = Cone(size, 0.0)
    if camera.aperture_radius > 0.0:
        disk = camera.aperture_radius * sample_disk(sample_2d(sampler, Decision.LENS, 0))
        start += Vec3(disk.x, disk.y, 0.0)
        aim -= Vec3(disk.x, disk.y, 0.0) / camera.focus_distance
    origin = camera.position + to_world(camera.axes, start)
    direction = to_world(camera.axes, aim)
    stretch = length(direction)
    ray = Ray(origin, direction / stretch, camera.near * stretch, camera.far * stretch, time)
    return Beam(ray, cone)
