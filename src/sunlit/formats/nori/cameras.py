"""`<camera>` and `<rfilter>`."""

from dataclasses import replace
from functools import partial

from sunlit.formats.nori.nodes import Builders, Node
from sunlit.formats.xml.values import FLOAT, INTEGER
from sunlit.scene.camera import (
    BoxFilter,
    Camera,
    GaussianFilter,
    MitchellFilter,
    PixelFilter,
    TentFilter,
)


def _perspective(node: Node) -> Camera:
    return node.create(
        Camera,
        to_world=node.transform("toWorld"),
        fov=node.get("fov", FLOAT),
        width=node.get("width", INTEGER),
        height=node.get("height", INTEGER),
        near=node.get_or("nearClip", FLOAT, "1e-4"),
        far=node.get_or("farClip", FLOAT, "1e4"),
        filter=node.child("rfilter", _FILTERS),
    )


def _thin_lens(node: Node) -> Camera:
    return node.create(
        partial(replace, _perspective(node)),
        aperture_radius=node.get_or("apertureRadius", FLOAT, "1"),
        focus_distance=node.require("focusDistance", FLOAT),
    )


def _box(node: Node) -> BoxFilter:
    return node.create(BoxFilter, radius=node.get("radius", FLOAT))


def _tent(node: Node) -> TentFilter:
    return node.create(TentFilter, radius=node.get("radius", FLOAT))


def _gaussian(node: Node) -> GaussianFilter:
    return node.create(
        GaussianFilter, radius=node.get("radius", FLOAT), stddev=node.get("stddev", FLOAT)
    )


def _mitchell(node: Node) -> MitchellFilter:
    return node.create(
        MitchellFilter,
        radius=node.get("radius", FLOAT),
        b=node.get("B", FLOAT),
        c=node.get("C", FLOAT),
    )


CAMERAS: Builders[Camera] = {"perspective": _perspective, "thinlens": _thin_lens}

_FILTERS: Builders[PixelFilter] = {
    "box": _box,
    "tent": _tent,
    "gaussian": _gaussian,
    "mitchell": _mitchell,
}
