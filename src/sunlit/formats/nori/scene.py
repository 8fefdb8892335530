"""`<scene>`, and the `<sampler>` and `<integrator>` that give its settings."""

from functools import partial
from typing import Any, TypeAlias

from sunlit.formats.nori.cameras import CAMERAS
from sunlit.formats.nori.meshes import MESHES
from sunlit.formats.nori.nodes import Builders, Node
from sunlit.formats.nori.textures import BACKGROUNDS
from sunlit.formats.xml.elements import Element
from sunlit.formats.xml.values import BOOLEAN, FLOAT, INTEGER
from sunlit.scene.scene import INTEGRATORS, Scene

_Settings: TypeAlias = dict[str, Any]
"""Fields of `Scene`, as `Node.create` takes them."""


def read_nori(root: Element) -> Scene:
    """Read a scene and the files that it names."""
    if root.tag != "scene":
        raise root.location.error(f"the root element must be <scene>, not {root}")
    node = Node(root, files={})
    sampling = node.child("sampler", _SAMPLERS) or {}
    integration = node.child("integrator", _INTEGRATORS) or {}
    camera = node.child("camera", CAMERAS)
    objects = node.children("mesh", MESHES)
    environment = node.child("texture", BACKGROUNDS)
    node.finish()
    lit = partial(Scene, environment=environment)
    scene = node.create(lit, objects=objects, camera=camera, **sampling, **integration)
    if camera is None:
        raise root.location.error("<scene> needs a <camera>")
    return scene


def _sampler(node: Node, default_count: str) -> _Settings:
    # All samplers converge to one picture, so only the count and the seed carry over.
    node.get("resolution", INTEGER)
    return {
        "spp": node.get_or("sampleCount", INTEGER, default_count),
        "seed": node.get("seed", INTEGER),
    }


def _integrator(node: Node) -> _Settings:
    node.get("traceBias", FLOAT)  # Ray offsets follow rounding error instead.
    depth = node.get_or("maxDepth", INTEGER, "-1")
    share = node.get_or("accumulatedRoughness", FLOAT, "0.5")
    kind = node.element.attribute("type")
    return {
        "regularization": share if node.get_or("regularization", BOOLEAN, "false").value else None,
        "integrator": "auto" if kind == "path_mis" else kind,  # The format's best is Sunlit's.
        "max_depth": None if depth.value == -1 else depth,
    }


_SAMPLERS: Builders[_Settings] = {
    "independent": partial(_sampler, default_count="1"),
    "stratified": partial(_sampler, default_count="16"),
    "correlated": partial(_sampler, default_count="16"),
    "pmj02bn": partial(_sampler, default_count="16"),
}

_INTEGRATORS: Builders[_Settings] = {name: _integrator for name in INTEGRATORS if name != "auto"}
