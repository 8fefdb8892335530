"""The file that Assimp gets: the nodes and meshes that are shown, and no name or path.

A node is named by its place in a list. Materials stand in for slots, and are named by number,
because Assimp gives all copies of a mesh the materials of the first.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import blaming
from sunlit.formats.assimp import triangle_corners
from sunlit.formats.fbx.binary import WIDE_VERSION
from sunlit.formats.fbx.objects import Object
from sunlit.formats.fbx.records import Record

_VECTORS = (
    *("Lcl Translation", "Lcl Rotation", "Lcl Scaling"),
    *("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"),
    *("GeometricTranslation", "GeometricRotation", "GeometricScaling"),
)
_ROTATION_SPACE = "PreRotation", "PostRotation"


class Node(NamedTuple):
    model: Object
    parent: int | None
    meshes: list[Object]


def shown_nodes(root: Object) -> list[Node]:
    """Parents come first. Of a group of levels of detail, only the finest is shown."""
    nodes: list[Node] = []
    seen = {root}
    stack: list[tuple[Object, int | None, bool]]
    stack = [(each, None, True) for each in reversed(root.sources("Model"))]
    while stack:
        model, parent, is_shown = stack.pop()
        if model in seen:
            continue
        seen.add(model)
        is_shown = is_shown or not model.number("Visibility Inheritance", 1)
        is_shown = is_shown and model.number("Visibility", 1) > 0
        meshes = [each for each in model.sources("Geometry") if _has_faces(each)]
        children = model.sources("Model")[: 1 if model.subkind == "LodGroup" else None]
        stack += [(each, len(nodes), is_shown) for each in reversed(children)]
        nodes.append(Node(model, parent, meshes[:1] if is_shown else []))
    return nodes


def _has_faces(geometry: Object) -> bool:
    record = geometry.record
    if record.all("PolygonVertexIndex") or not record.all("LayerElementNormal"):
        is_open = record.value("PolygonVertexIndex", np.zeros(0)) >= 0
        return bool((is_open[1:] & is_open[:-1]).any())
    raise SceneError(f"{geometry} is damaged: it has normals, but no polygons")


def outline(nodes: Sequence[Node]) -> Record:
    objects: list[Record] = []
    links: list[Record] = []

    def add(kind: str, name: object, children: list[Record]) -> np.int64:
        identity = np.int64(len(objects) + 1)
        objects.append(Record(kind, [identity, f"{name}\0\x01{kind}", "Mesh"], children))
        return identity

    models = [add("Model", n, [_transform(node.model)]) for n, node in enumerate(nodes)]
    meshes = dict.fromkeys(itertools.chain.from_iterable(node.meshes for node in nodes))
    geometries = {each: add("Geometry", "", _triangulated(each)) for each in meshes}
    slot_count = max([len(node.model.sources("Material")) for node in nodes], default=0)
    slots = [add("Material", n, [Record("ShadingModel", ["phong"])]) for n in range(slot_count)]
    for node, model in zip(nodes, models, strict=True):
        parent = np.int64(0) if node.parent is None else models[node.parent]
        links.append(Record("C", ["OO", model, parent]))
        for mesh in node.meshes:
            used = slots[: _slots_used(mesh)]
            links += [Record("C", ["OO", each, model]) for each in (geometries[mesh], *used)]
    header = Record("FBXHeaderExtension", [], [Record("FBXVersion", [WIDE_VERSION])])
    return Record(
        "", [], [header, Record("Objects", [], objects), Record("Connections", [], links)]
    )


def _triangulated(mesh: Object) -> list[Record]:
    """Its records, less any loose edges and points. The last corner of a polygon is negative."""
    record = mesh.record
    corners = record.value("PolygonVertexIndex", np.zeros(0)).astype(np.int32)
    positions = record.value("Vertices", np.zeros(0)).astype(np.float64)
    sizes = np.diff(np.flatnonzero(corners < 0), prepend=-1)
    vertices = np.where(corners < 0, ~corners, corners)
    with blaming(mesh):
        if sizes.sum() != len(corners) or len(positions) % 3:
            raise SceneError("it is damaged: its last polygon or vertex has no end")
        places, polygons = triangle_corners(positions.reshape(-1, 3), vertices, sizes)
    record.child("PolygonVertexIndex").values[0] = (vertices[places] ^ (0, 0, -1)).ravel()
    for layer in record.children:
        match layer.value("MappingInformationType", ""):
            case "ByPolygon":
                _pick_rows(layer, polygons, len(sizes))
            case "ByPolygonVertex":
                _pick_rows(layer, places.ravel(), len(corners))
    return record.children


def _pick_rows(layer: Record, rows: NDArray[np.intp], count: int) -> None:
    """Of its indices, or else of its values."""
    arrays = [x for x in layer.children if x.values and isinstance(x.values[0], np.ndarray)]
    is_direct = layer.value("ReferenceInformationType", "") == "Direct"
    indices = [each for each in arrays if each.name.endswith("Index") and not is_direct]
    for array in indices or arrays:
        values = array.values[0]
        width = len(values) // count
        array.values[0] = values[: width * count].reshape(count, width)[rows].ravel()


def _slots_used(mesh: Object) -> int:
    indices = mesh.record.child("LayerElementMaterial").value("Materials", np.zeros(1))
    return int(indices.max(initial=0)) + 1


def _transform(model: Object) -> Record:
    is_active = model.number("RotationActive", 1)
    keys = [*_VECTORS, *(_ROTATION_SPACE if is_active else ())]
    rows: list[list[Any]] = [
        [key, "Vector3D", "", "", *model.numbers(key, (0, 0, 0))]
        for key in keys
        if model.properties.get(key)
    ]
    order = int(model.number("RotationOrder", 0)) if is_active else 0
    rows.append(["RotationOrder", "enum", "", "", order % 6])
    return Record("Properties70", [], [Record("P", row) for row in rows])
