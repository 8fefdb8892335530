"""From a pixel to a ray."""

from sunlit.compiler.language import Buffer, kernel, mad, struct
from sunlit.kernels.buffers import Camera, FilterCell
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.vectors import Vec2, Vec3, length


@struct
class FilterSample:
    offset: Vec2  # From the pixel's centre, in pixels.
    sign: float


@kernel
def sample_filter(cells: Buffer[FilterCell], u: Vec2) -> FilterSample:
    """Importance-sample the filter, so that a sample serves one pixel (Ernst et al. 2006)."""
    place = u * len(cells)
    column, row = int(place.x), int(place.y)
    x, y = cells[column], cells[row]
    offset = Vec2(mad(place.x - column, x.width, x.start), mad(place.y - row, y.width, y.start))
    return FilterSample(offset, x.sign * y.sign)


@kernel
def camera_ray(camera: Camera, pixel: int, offset: Vec2) -> Ray:
    row = pixel // camera.width
    raster = Vec2(pixel - row * camera.width, row) + 0.5 + offset
    screen = (1.0 - 2.0 * raster / Vec2(camera.width, camera.height)) * camera.half_size
    direction = to_world(camera.axes, Vec3(screen.x, screen.y, 1.0))
    stretch = length(direction)
    return Ray(camera.position, direction / stretch, camera.near * stretch, camera.far * stretch)
