"""Checking a COLLADA file, and making it one that Assimp reads rightly."""

import graphlib
from collections import Counter
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement

from sunlit.files.sources import blaming, quote, reading
from sunlit.formats.assimp import NOT_PLAYED
from sunlit.formats.collada.primitives import prepare_mesh
from sunlit.formats.limits import MAX_OBJECTS, check_object_count
from sunlit.formats.models import WholeFile
from sunlit.formats.xml.trees import tree_of

MAX_FILE_BYTES = 2 << 30

_UNREAD = {
    *("library_animations", "library_animation_clips", "library_controllers"),
    *("library_cameras", "instance_camera", "library_lights", "instance_light"),
}
_INSTANCES = {"instance_geometry": "geometry", "instance_node": "node"}
_MAX_CONTROLLERS = 8


def checked_document(place: WholeFile) -> Element:
    """With only its meshes and their materials."""
    with reading(place.path, MAX_FILE_BYTES) as file:
        root = tree_of(file.read(), place.path)
    if root.tag != "COLLADA":
        raise place.error(f"not a COLLADA file: its root is {quote(root.tag)}")
    ids = {(each.tag, each.get("id", "")): each for each in root.iter() if each.get("id")}
    scene = _visual_scene(root, ids, place)
    _warn_of_losses(root, ids, place)
    _place_controllers(root, scene, ids)
    for parent in [root, *root.iter("node")]:
        parent[:] = [each for each in parent if each.tag not in _UNREAD]
    _check_instances(root, ids, place)
    _check_size(root, scene, ids, place)
    for geometry in root.iter("geometry"):
        with blaming(f"{place}: the geometry {quote(geometry.get('id', ''))}"):
            for mesh in geometry.findall("mesh"):
                prepare_mesh(mesh)
    return root


def _target(
    ids: dict[tuple[str, str], Element], tag: str, user: Element, key: str = "url"
) -> Element | None:
    reference = user.get(key, "").removeprefix("#")
    return ids.get((tag, reference), ids.get((tag, unquote(reference))))


def _visual_scene(root: Element, ids: dict[tuple[str, str], Element], place: WholeFile) -> Element:
    """The one that the file chooses, or else its first."""
    chosen = root.find("scene/instance_visual_scene")
    if chosen is not None and (scene := _target(ids, "visual_scene", chosen)) is not None:
        return scene
    if (scene := root.find("library_visual_scenes/visual_scene")) is None:
        raise place.error("the file has no visual scene")
    root[:] = [each for each in root if each.tag != "scene"]
    scene.set("id", scene.get("id") or "scene")
    SubElement(SubElement(root, "scene"), "instance_visual_scene", url=f"#{scene.get('id')}")
    return scene


def _warn_of_losses(root: Element, ids: dict[tuple[str, str], Element], place: WholeFile) -> None:
    if any(_varies(each, ids) for each in root.iterfind(".//sampler/input[@semantic='OUTPUT']")):
        place.warn(NOT_PLAYED)
    elif root.find(".//instance_controller") is not None:
        place.warn("skins and morphs are not applied; meshes are shown as they were modelled")


def _varies(output: Element, ids: dict[tuple[str, str], Element]) -> bool:
    if (source := _target(ids, "source", output, "source")) is None:
        return False
    words = source.findtext("float_array", "").split()
    accessor = source.find("technique_common/accessor")
    stride = "1" if accessor is None else accessor.get("stride", "1")
    first = words[: int(stride) if stride.isdecimal() else 1] or [""]
    return words != first * (len(words) // len(first))


def _place_controllers(root: Element, scene: Element, ids: dict[tuple[str, str], Element]) -> None:
    """As plain meshes. A skin's node does not move it: its bind shape matrix does."""
    for node in [*root.iter("node")]:
        for instance in node.findall("instance_controller"):
            instance.tag = "instance_geometry"
            instance[:] = instance.findall("bind_material")
            for _ in range(_MAX_CONTROLLERS):
                controller = _target(ids, "controller", instance)
                if controller is None or (deformer := controller.find("*[@source]")) is None:
                    break
                instance.set("url", deformer.get("source", ""))
                if deformer.tag == "skin" and instance in node:
                    node.remove(instance)
                    holder = SubElement(scene, "node", name=node.get("name", node.get("id", "")))
                    if matrix := deformer.findtext("bind_shape_matrix"):
                        SubElement(holder, "matrix").text = matrix
                    holder.append(instance)


def _check_instances(root: Element, ids: dict[tuple[str, str], Element], place: WholeFile) -> None:
    """Assimp skips what it cannot find."""
    for tag, kind in _INSTANCES.items():
        for instance in root.iter(tag):
            url = instance.get("url", "")
            if (target := _target(ids, kind, instance)) is None:
                cause = "is missing" if url.startswith("#") else "is in another file, and not read"
                raise place.error(f"the {kind} {quote(url)} {cause}")
            instance.set("url", f"#{target.get('id')}")
            if kind == "geometry" and target.find("mesh") is None:
                place.warn(f"the geometry {quote(url)} is not a mesh, and is skipped")


def _check_size(
    root: Element, scene: Element, ids: dict[tuple[str, str], Element], place: WholeFile
) -> None:
    def parts(node: Element) -> list[Element]:
        named = (_target(ids, "node", each) for each in node.findall("instance_node"))
        return [*node.findall("node"), *(each for each in named if each is not None)]

    children = {node: parts(node) for node in [scene, *root.iter("node")]}
    sizes = Counter[Element]()
    try:
        for node in graphlib.TopologicalSorter(children).static_order():
            size = max(1, len(node.findall("instance_geometry")))
            sizes[node] = min(size + sum(sizes[each] for each in children[node]), MAX_OBJECTS + 1)
    except graphlib.CycleError:
        raise place.error("the nodes form a cycle: one is an instance of itself") from None
    check_object_count(sizes[scene], place)
