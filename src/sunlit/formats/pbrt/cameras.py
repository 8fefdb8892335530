"""The camera, with the film's size and the pixel filter."""

import math
from dataclasses import replace

import numpy as np

from sunlit.formats.pbrt.parameters import Parameters, unsupported
from sunlit.formats.tracks import Track, fields_of
from sunlit.scene import checks
from sunlit.scene.camera import (
    MAX_IMAGE_SIDE,
    BoxFilter,
    Camera,
    GaussianFilter,
    LanczosFilter,
    MitchellFilter,
    PixelFilter,
    TentFilter,
)

_CAMERAS = "perspective", "orthographic"
_RADII = {"box": 0.5, "gaussian": 1.5, "mitchell": 2.0, "sinc": 4.0, "triangle": 2.0}
_V3_RADII = _RADII | {"gaussian": 2.0}

_side = checks.integer(1, MAX_IMAGE_SIDE)
_angle = checks.number(0, 180, exclusive=True)
_positive = checks.number(0, exclusive=True)


def read_size(film: Parameters) -> tuple[int, int]:
    width = _side("xresolution", film.integer("xresolution", 1280))
    return width, _side("yresolution", film.integer("yresolution", 720))


def read_camera(kind: str, parameters: Parameters, track: Track, size: tuple[int, int]) -> Camera:
    if kind not in _CAMERAS:
        raise unsupported(parameters.location, "camera", kind, _CAMERAS)
    width, height = size
    left, right, bottom, top = _screen_window(parameters, width / height)
    across = right - left
    up = top - bottom
    if not (across and up):
        raise parameters.error("screenwindow", "has no area")
    # pbrt's +X is to the picture's right, and Sunlit's to its left. The world stays as it is.
    flips = -math.copysign(1, across), math.copysign(1, up), 1, 1
    camera = Camera(
        **fields_of(track * flips),
        width=width,
        height=height,
        shift=(-0.5 * (left + right) / across + 0.0, 0.5 * (bottom + top) / up),
        pixel_aspect=round(abs(up / across) * width / height, 12),
    )
    unit = float(np.linalg.norm(camera.to_world[:3, 2]))  # Of the camera's own lengths.
    if kind == "orthographic":
        camera = replace(camera, ortho_width=abs(across) * unit)
    else:
        half_width = abs(across) / 2 * math.tan(math.radians(_fov(parameters)) / 2)
        camera = replace(camera, fov=math.degrees(2 * math.atan(half_width)))
    radius = parameters.number("lensradius", 0.0) * unit
    distance = min(parameters.number("focaldistance", 1e6) * unit, checks.MAX_COORDINATE)
    return (
        replace(camera, aperture_radius=radius, focus_distance=distance) if radius > 0 else camera
    )


def cropped(camera: Camera, film: Parameters) -> Camera:
    size = np.array([[camera.width], [camera.height]])
    bounds = film.numbers("pixelbounds", 4)
    if window := film.numbers("cropwindow", 4):
        # In single precision, as pbrt has it, 0.1 of 1000 pixels is 100 and no more.
        name = "cropwindow"
        edges = np.ceil(np.clip(window, 0, 1).astype("f4").reshape(2, 2) * size.astype("f4"))
    elif bounds:
        name = "pixelbounds"
        edges = np.clip(np.reshape(bounds, (2, 2)), 0, size)
    else:
        return camera
    (left, right), (top, bottom) = np.sort(edges).astype(int).tolist()
    if left == right or top == bottom:
        raise film.error(name, "holds no pixels")
    return camera.cropped(left, top, right - left, bottom - top)


def read_filter(kind: str, parameters: Parameters) -> PixelFilter:
    radii = _RADII if parameters.version > 3 else _V3_RADII
    if kind not in radii:
        raise unsupported(parameters.location, "filter", kind, radii)
    word = "radius" if parameters.version > 3 else "width"
    x, y = (parameters.number(axis + word, radii[kind]) for axis in "xy")
    if x != y:
        parameters.location.warn(f'"x{word}" and "y{word}" differ; the filter has their mean')
    radius = (x + y) / 2
    match kind:
        case "box":
            return BoxFilter(radius)
        case "triangle":
            return TentFilter(radius)
        case "sinc":
            return LanczosFilter(radius, parameters.number("tau", 3.0))
        case "mitchell":
            return MitchellFilter(
                radius, parameters.number("B", 1 / 3), parameters.number("C", 1 / 3)
            )
    if parameters.version > 3:
        return GaussianFilter(radius, parameters.number("sigma", 0.5))
    return GaussianFilter(radius, (2 * _positive("alpha", parameters.number("alpha", 2.0))) ** -0.5)


def _screen_window(parameters: Parameters, aspect: float) -> list[float]:
    """Left, right, bottom and top. By default, the shorter axis runs from -1 to 1."""
    frame = _positive("frameaspectratio", parameters.number("frameaspectratio", aspect))
    x = max(frame, 1)
    y = max(1 / frame, 1)
    return parameters.numbers("screenwindow", 4) or [-x, x, -y, y]


def _fov(parameters: Parameters) -> float:
    fov = parameters.number("fov", 90.0)
    half = parameters.number("halffov", 0.0) if parameters.version < 4 else 0
    return float(_angle("fov", 2 * half if half > 0 else fov))
