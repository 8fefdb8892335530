"""An FBX file's meshes, in metres and with Y up."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import blaming
from sunlit.formats.assimp import (
    NO_MESHES,
    NOT_PLAYED,
    Dressed,
    Finish,
    Model,
    import_model,
    scene_of,
)
from sunlit.formats.fbx.binary import encode_binary
from sunlit.formats.fbx.materials import MaterialReader
from sunlit.formats.fbx.objects import Document, Object
from sunlit.formats.fbx.outline import Node, outline, shown_nodes
from sunlit.formats.fbx.textures import Textures
from sunlit.formats.libraries import read_in_child
from sunlit.formats.limits import check_object_count
from sunlit.formats.models import WholeFile
from sunlit.scene.scene import Scene
from sunlit.scene.transforms import Matrix, identity

_AXES = "CoordAxis", "UpAxis", "FrontAxis"
_CENTIMETRE = 0.01
_NO_MATERIAL = Finish(), ""


def read_fbx(path: Path) -> Scene:
    return read_in_child(path, "FBX", "assimp_py", _read)


@np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
def _read(path: Path, folder: Path) -> Scene:
    place = WholeFile(path)
    document = Document(path)
    with blaming(place):
        nodes = shown_nodes(document.root)
    check_object_count(len(nodes), place)
    _warn_of_losses(document, place)
    with blaming(place):
        if not any(node.meshes for node in nodes):
            raise SceneError(NO_MESHES)
        copy = folder / "model.fbx"
        copy.write_bytes(encode_binary(outline(nodes)))
        model = import_model(copy, _to_metres(document.settings))
        _check_whole(nodes, model)
        return scene_of(_dressed(model, nodes, document, place))


def _to_metres(settings: Object) -> Matrix:
    axes = [settings.number(key, default) for default, key in enumerate(_AXES)]
    signs = [-1 if settings.number(f"{key}Sign", 1) < 0 else 1 for key in _AXES]
    unit = settings.number("UnitScaleFactor", 1)
    matrix = identity()
    if sorted(axes) == [0, 1, 2]:
        matrix[:3, :3] = np.eye(3)[np.array(axes, int)] * np.array(signs)[:, None]
    matrix[:3] *= _CENTIMETRE * (unit if unit > 0 else 1)
    return matrix


def _check_whole(nodes: Sequence[Node], model: Model) -> None:
    """Assimp leaves out a mesh that it cannot read."""
    placed = {each.node for each in model.placements}
    for number, node in enumerate(nodes):
        if node.meshes and str(number) not in placed:
            raise SceneError(f"the mesh of {node.model} is damaged")


def _dressed(
    model: Model, nodes: Sequence[Node], document: Document, place: WholeFile
) -> Iterator[Dressed]:
    textures = Textures(document, place)

    @functools.cache
    def read(material: Object) -> tuple[Finish, str]:
        reader = MaterialReader(material, textures, document.is_from_blender)
        return reader.finish(), reader.uv_set

    for placement in model.placements:
        node = nodes[int(placement.node)]
        materials = node.model.sources("Material")
        name = model.materials[placement.part.material]["NAME"]
        slot = min(int(name) if name.isdigit() else 0, len(materials) - 1)
        finish, uv_name = read(materials[slot]) if materials else _NO_MATERIAL
        uv_names = [each.value("Name", "") for each in node.meshes[0].record.all("LayerElementUV")]
        uv_set = uv_names.index(uv_name) if uv_name in uv_names else 0
        yield Dressed(placement, node.model.name, finish, uv_set)


def _warn_of_losses(document: Document, place: WholeFile) -> None:
    curves = document.all("AnimationCurve")
    keys = (each.record.value("KeyValueFloat", np.zeros(0)) for each in curves)
    if any((each != each[:1]).any() for each in keys):
        place.warn(NOT_PLAYED)
    elif any(map(_deforms, document.all("Deformer"))):
        place.warn("skins and blend shapes are not applied; meshes are shown as they were modelled")
    others = (each for each in document.all("Geometry") if each.subkind not in ("Mesh", "Shape"))
    if skipped := next(others, None):
        place.warn(f"{skipped} is skipped, as is all that is not made of polygons")


def _deforms(deformer: Object) -> bool:
    weight = deformer.number("DeformPercent", deformer.record.value("DeformPercent", 0.0))
    return deformer.subkind == "Skin" or weight != 0
