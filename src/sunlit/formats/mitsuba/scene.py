"""`<scene>`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from sunlit.files.sources import blaming, excerpt, quote
from sunlit.formats.environments import combined
from sunlit.formats.mitsuba.document import Document
from sunlit.formats.mitsuba.emitters import EMITTERS
from sunlit.formats.mitsuba.finishing import finished
from sunlit.formats.mitsuba.nodes import Node, Workshop
from sunlit.formats.mitsuba.sensors import SENSORS
from sunlit.formats.mitsuba.settings import INTEGRATORS
from sunlit.formats.mitsuba.shapes import SHAPES, Piece, has_light, shapes_in
from sunlit.formats.mitsuba.skies import default_sky
from sunlit.formats.xml.elements import Element
from sunlit.scene.lights import Environment, Light
from sunlit.scene.materials import ThinGlass
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import NO_SURFACE, Mesh, sides_of

_NOTHING = Environment(0, visible=False)  # Under it, glass is opaque in alpha, as in Mitsuba.
_FEW_BOUNCES = 16


def read_mitsuba(root: Element, defines: Mapping[str, str]) -> Scene:
    """Read a scene and the files that it names. What nothing refers to is never looked at."""
    if root.tag != "scene":
        raise root.location.error(f"the root element must be <scene>, not {root}")
    if "version" not in root.attributes:
        raise root.location.error('a Mitsuba scene needs a version, as in <scene version="3.0.0">')
    document = Document(root, defines)
    for name in sorted(document.parameters.unused):
        root.location.warn(f"the scene has no parameter ${excerpt(name)}; its value is ignored")
    node = Node(document.scene, Workshop(document))
    fallback = {"max_depth": 1} if node.is_legacy else {}
    settings = dict(node.child("integrator", INTEGRATORS) or fallback)
    hides_emitters = bool(settings.pop("hide_emitters", False))
    skips_panes = bool(settings.pop("skips_panes", False))
    skips_media = bool(settings.pop("skips_media", False))
    sensors = node.take_children("sensor")
    sensor = node.build(sensors[0], SENSORS) if sensors else None
    emitters = [each for found in node.children("emitter", EMITTERS) for each in found]
    meshes = shapes_in(node, SHAPES)
    medium = sensor.medium if sensor else None
    if skips_media and (medium or any(map(_has_media, meshes))):
        node.note('has media, which are left out as its integrator ignores them; use "volpath"')
        meshes = [*map(_emptied, meshes)]
        medium = None
    if node.is_legacy and not emitters and not any(map(has_light, meshes)):
        emitters = [default_sky(node)]
    if hides_emitters:
        _note_masks(node, meshes)
    if skips_panes and settings["max_depth"] in range(_FEW_BOUNCES):
        _note_panes(node, meshes)
    with blaming(root.location):
        objects = [finished(each, node.workshop, hides_emitters=hides_emitters) for each in meshes]
        environment = combined([each for each in emitters if not isinstance(each, Light)])
    if environment is not None and hides_emitters:
        environment = replace(environment, visible=False)
    if sensor is None:
        node.note("has no <sensor>, so the camera frames its objects")
    else:
        settings |= sensor.sampling | {"camera": sensor.camera, "view": sensor.film.view}
        if sensor.film.has_alpha:
            environment = environment or _NOTHING
            settings["transparent"] = not environment.visible
    return node.create(
        partial(Scene, environment=environment),
        objects=objects,
        medium=medium,
        lights=[each for each in emitters if isinstance(each, Light)],
        **settings,
    )


def _has_media(piece: Piece) -> bool:
    return any(sides_of(piece))


def _emptied(piece: Piece) -> Piece:
    return replace(piece, interior=None, exterior=None) if isinstance(piece, Mesh) else piece


def _note_masks(node: Node, meshes: Sequence[Piece]) -> None:
    materials = (each.material for each in meshes if each.material is not NO_SURFACE)
    if masked := next((each for each in materials if each.total_opacity() != 1), None):
        node.note(
            f"hides its emitters, so {quote(masked.name)} may differ from Mitsuba's, which loses "
            "light in front of the sky and shows the lamps behind it"
        )


def _note_panes(node: Node, meshes: Sequence[Piece]) -> None:
    parts = (part for each in meshes for part in each.material.parts())
    if any(isinstance(each, ThinGlass) for each in parts):
        node.note('may be darker than in Mitsuba, as crossing thin glass counts toward "max_depth"')
