"""The file that Assimp gets: the nodes and meshes that are shown, and no name or path.

A node is named by its place in a list. Materials stand in for slots, and are named by number,
because Assimp gives all copies of a mesh the materials of the first.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sunlit.errors import SceneError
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
    geometries = {each: add("Geometry", "", _only_polygons(each.record)) for each in meshes}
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


def _only_polygons(mesh: Record) -> list[Record]:
    """Its records, less any loose edges and points, which Assimp's binding refuses."""
    corners = mesh.value("PolygonVertexIndex", np.zeros(0))
    sizes = np.diff(np.flatnonzero(corners < 0), prepend=-1)  # The last corner of each is negative.
    if sizes.sum() != len(corners):
        raise SceneError("a mesh is damaged: its last polygon has no end")
    if (sizes >= 3).all():
        return mesh.children
    kept = {"ByPolygon": sizes >= 3, "ByPolygonVertex": (sizes >= 3).repeat(sizes)}
    mesh.child("PolygonVertexIndex").values[0] = corners[kept["ByPolygonVertex"]]
    for layer in mesh.children:
        if (rows := kept.get(layer.value("MappingInformationType", ""))) is not None:
            arrays = [x for x in layer.children if x.values and isinstance(x.values[0], np.ndarray)]
            for array in [each for each in arrays if each.name.endswith("Index")] or arrays:
                if len(values := array.values[0]) % len(rows) == 0:
                    array.values[0] = values[rows.repeat(len(values) // len(rows))]
    return mesh.children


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
