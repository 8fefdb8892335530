"""A COLLADA file's meshes, in metres and with Y up."""

import functools
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree

import numpy as np

from sunlit.files.sources import blaming
from sunlit.formats.assimp import NO_MESHES, Dressed, Finish, import_model, scene_of
from sunlit.formats.collada.document import checked_document
from sunlit.formats.collada.materials import Materials
from sunlit.formats.libraries import read_in_child
from sunlit.formats.models import WholeFile
from sunlit.formats.text.names import printable
from sunlit.scene.scene import Scene


def read_collada(path: Path) -> Scene:
    return read_in_child(path, "COLLADA", "assimp_py", _read)


@np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
def _read(path: Path, folder: Path) -> Scene:
    place = WholeFile(path)
    root = checked_document(place)
    if root.find(".//node/instance_geometry") is None:  # Assimp would draw the nodes themselves.
        raise place.error(NO_MESHES)
    labels = _labels(root)
    materials = Materials(root, place)
    copy = folder / "model.dae"
    ElementTree(root).write(copy, "utf-8", xml_declaration=True)
    with blaming(place):
        model = import_model(copy)

        @functools.cache
        def finish(number: int) -> Finish:
            source = model.materials[number]
            return materials.finish(source) if "SHININESS" in source else Finish()

        return scene_of(
            Dressed(
                each,
                printable(labels.get(each.node, each.node)),
                finish(each.part.material),
                model.materials[each.part.material].get("UVWSRC_BASE", 0),
            )
            for each in model.placements
        )


def _labels(root: Element) -> dict[str, str]:
    """The nodes' names by their ids, which Assimp calls them by. Those with none get one."""
    labels = {}
    for number, node in enumerate(root.iter("node")):
        label = node.get("name") or node.get("id", "")
        labels[node.attrib.setdefault("id", f"node {number}")] = label
    return labels
