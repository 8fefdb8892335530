"""`<mesh>`, and the `<light>` or `<emitter>` that makes one glow."""

from dataclasses import replace
from functools import partial

from sunlit.formats.nori.materials import BSDFS
from sunlit.formats.nori.nodes import Builders, Node
from sunlit.formats.obj import read_obj
from sunlit.formats.xml.values import BOOLEAN, FLOAT, TRIPLE
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse
from sunlit.scene.shapes import Mesh


def _obj(node: Node) -> Mesh:
    material = node.child("bsdf", BSDFS)
    light = node.child("light", _LIGHTS)
    emitter = node.child("emitter", _EMITTERS)
    if light is not None:
        if emitter is not None:
            raise node.location.error(f"{node.element} takes a <light> or an <emitter>, not both")
        if material is not None:
            node.location.warn("this mesh's <bsdf> is ignored, as a <light> reflects nothing")
        material = Diffuse(0)
    to_world = node.transform("toWorld")
    placed = partial(replace, node.file("filename", read_obj))
    return node.create(
        placed, material=material or Diffuse(), light=light or emitter, to_world=to_world
    )


def _area_light(node: Node) -> AreaLight:
    color = node.get_or("color", TRIPLE, "1")
    intensity = node.get_or("intensity", FLOAT, "1")
    # The colour is checked alone first, so that a wrong product is the intensity's fault.
    node.create(AreaLight, radiance=color)
    radiance = [channel * intensity.value for channel in color.value]
    return node.create(
        AreaLight,
        radiance=intensity.meaning(radiance, name="intensity times color"),
        visible=node.get_or("lightPrimaryVisibility", BOOLEAN, "false"),
    )


def _area_emitter(node: Node) -> AreaLight:
    return node.create(AreaLight, radiance=node.require("radiance", TRIPLE))


MESHES: Builders[Mesh] = {"obj": _obj}

_LIGHTS: Builders[AreaLight] = {"area": _area_light}
_EMITTERS: Builders[AreaLight] = {"area": _area_emitter}
