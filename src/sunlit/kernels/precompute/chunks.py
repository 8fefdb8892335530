"""Measuring stored triangles, a short run at a time."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, struct, uint
from sunlit.kernels.geometry.records import Triangle, Vertex
from sunlit.kernels.geometry.triangles import (
    Corners,
    area_normal,
    corners_among,
    face_normal,
    triangle_box,
    triangle_error,
)
from sunlit.kernels.maths.boxes import EMPTY_BOX, Box, grown, union
from sunlit.kernels.maths.vectors import dot
from sunlit.kernels.precompute.morton import SortKey, sort_key


@struct
class Extent:
    """Of the triangles that are `count` from `first` on."""

    first: int
    count: int
    box: Box


@struct
class Area:
    total: float
    rest: float  # What rounding has dropped from the total.
    largest: float
    face: int  # The largest. Among equals, it is the last by its `key`.
    key: SortKey


@resources
class Chunks:
    vertices: Buffer[Vertex]
    triangles: Buffer[Triangle]
    extents: Buffer[Extent]
    areas: Buffer[Area]


@kernel
def bound_chunks(chunks: Chunks) -> None:
    for index in range(len(chunks.extents)):
        extent = chunks.extents[index]
        box = EMPTY_BOX
        for primitive in range(extent.first, extent.first + extent.count):
            corners = corners_among(chunks.vertices, chunks.triangles[primitive])
            box = union(box, triangle_box(corners))
        chunks.extents[index] = Extent(extent.first, extent.count, box)


@kernel
def measure_chunks(chunks: Chunks) -> None:
    for index in parallel(len(chunks.extents)):
        extent = chunks.extents[index]
        found = Area(0.0, 0.0, 0.0, extent.first, SortKey(uint(0), uint(0)))
        for primitive in range(extent.first, extent.first + extent.count):
            corners = corners_among(chunks.vertices, chunks.triangles[primitive])
            found = _with_face(found, corners, primitive)
        chunks.areas[index] = found


@kernel
def _with_face(found: Area, corners: Corners, primitive: int) -> Area:
    normal = face_normal(corners)
    area = 0.5 * dot(area_normal(corners), normal)
    total = found.total + area
    added = total - found.total  # Knuth's two-sum.
    rest = found.rest + ((found.total - (total - added)) + (area - added))
    if area >= found.largest:
        key = sort_key(grown(triangle_box(corners), triangle_error(corners, normal)))
        last = found.key
        is_later = key.high > last.high or (key.high == last.high and key.low >= last.low)
        if area > found.largest or is_later:
            return Area(total, rest, area, primitive, key)
    return Area(total, rest, found.largest, found.face, found.key)
