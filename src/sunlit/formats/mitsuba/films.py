"""`<film>` and `<rfilter>`."""

from typing import NamedTuple

from sunlit.files.sources import blaming
from sunlit.formats.mitsuba.nodes import NUMBER, Builders, Node
from sunlit.formats.xml.values import INTEGER, STRING
from sunlit.scene.camera import (
    BoxFilter,
    Camera,
    GaussianFilter,
    LanczosFilter,
    MitchellFilter,
    PixelFilter,
    TentFilter,
)

_SRGB_GAMMAS = -1, 2.2


class Film(NamedTuple):
    """`camera` has the size and the filter alone. `crop` is as `Camera.cropped` takes it."""

    camera: Camera
    crop: tuple[int, ...]
    has_alpha: bool = False
    view: str = "srgb"


DEFAULT_FILM = Film(Camera(width=768, height=576), (0, 0, 768, 576))


def _film(node: Node) -> Film:
    node.ignore("file_format", "component_format", "sample_border", "compensate")
    node.ignore("high_quality_edges", "banner", "attach_log", "channel_names")
    camera = node.create(
        Camera,
        width=node.get_or("width", INTEGER, DEFAULT_FILM.camera.width),
        height=node.get_or("height", INTEGER, DEFAULT_FILM.camera.height),
        filter=node.child("rfilter", _FILTERS),
    )
    whole = {"offset_x": 0, "offset_y": 0, "width": camera.width, "height": camera.height}
    crop = tuple(node.get_or(f"crop_{name}", INTEGER, each).value for name, each in whole.items())
    with blaming(f"{node.location}: the crop of {node.element}"):
        camera.cropped(*crop)
    view = _view(node) if node.kind == "ldrfilm" else "srgb"
    return Film(camera, crop, _has_alpha(node), view)


def _has_alpha(node: Node) -> bool:
    written = node.get_or("pixel_format", STRING, "rgb")
    first = written.value.partition(",")[0].strip().lower()
    if first not in ("rgb", "rgba", "xyz", "xyza"):
        raise written.error("rgb or rgba")
    if first.startswith("xyz"):
        written.location.warn("the picture is in RGB, not in XYZ")
    return first.endswith("a")


def _view(node: Node) -> str:
    """How 8-bit files are encoded is up to the command line."""
    node.ignore("key", "burn")
    if node.word("tonemap_method", ("gamma", "reinhard"), "gamma") == "reinhard":
        node.note("has Reinhard's tone mapping, which is left out; try --view aces")
    if stops := node.number("exposure", 0):
        node.note(f"has an exposure, which is left out; pass --exposure {stops:g}")
    gamma = node.number("gamma", -1)
    if gamma not in (*_SRGB_GAMMAS, 1):
        node.note(f"has a gamma of {gamma:g}; 8-bit files are written in sRGB")
    return "linear" if gamma == 1 else "srgb"


def _gaussian(node: Node) -> PixelFilter:
    stddev = node.number("stddev", 0.5, 0.01, 4)
    return GaussianFilter(4 * stddev, stddev)


def _lanczos(node: Node) -> PixelFilter:
    lobes = node.get_or("lobes", NUMBER, 3)
    return node.create(LanczosFilter, radius=lobes, tau=lobes)


_FILTERS: Builders[PixelFilter] = {
    "box": lambda node: node.create(BoxFilter, radius=node.get("radius", NUMBER)),
    "tent": lambda node: node.create(TentFilter, radius=node.get("radius", NUMBER)),
    "gaussian": _gaussian,
    "mitchell": lambda node: node.create(
        MitchellFilter, b=node.get("B", NUMBER), c=node.get("C", NUMBER)
    ),
    "catmullrom": lambda _: MitchellFilter(b=0, c=0.5),
    "lanczos": _lanczos,
}

FILMS: Builders[Film] = dict.fromkeys(("hdrfilm", "tiledhdrfilm", "ldrfilm"), _film)
