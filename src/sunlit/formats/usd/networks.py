"""A material's network of nodes, as plain values: UsdPreviewSurface's, and a few of MaterialX."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pxr import UsdShade

from sunlit.files.sources import quote
from sunlit.formats.usd.layers import Layers
from sunlit.formats.usd.prims import Prim, numbers_in
from sunlit.formats.usd.reach import Reach
from sunlit.formats.usd.timing import Moment

Numbers: TypeAlias = tuple[float, ...]

PREVIEW = "UsdPreviewSurface"
STANDARD = "standard"

_CHANNELS = {"r": (0,), "g": (1,), "b": (2,), "a": (3,)}
_WRAPS = {"black": "black", "clamp": "clamp", "mirror": "mirror"}
_SPACES = {
    **dict.fromkeys(["srgb", "srgb_texture", "srgb_rec709_scene"], "srgb"),
    **dict.fromkeys(["raw", "data", "linear", "lin_rec709", "lin_rec709_scene"], "linear"),
    **dict.fromkeys(["acescg", "lin_ap1", "lin_ap1_scene"], "ACEScg"),
}
_MATERIALX_WRAPS = {"constant": "black", "clamp": "clamp", "mirror": "mirror"}
_UNUSED = "occlusion", "opacityMode", "coat_normal", "tangent"
_ONLY_AS_TEXTURES = {"normal": (0, 0, 1), "displacement": (0,)}
# Inputs of the standard surface that are not read, with the value at which they do nothing.
_UNREAD = dict.fromkeys(["specular_anisotropy", "thin_film_thickness", "transmission_depth"], 0)
_UNREAD |= {"diffuse_roughness": 0, "transmission_dispersion": 0, "coat_color": 1}
_KNOWN = (
    *("UsdUVTexture", "UsdTransform2d", "UsdPrimvarReader"),
    *("image", "normalmap", "texcoord", "geompropvalue"),
)
_MAX_DEPTH = 16


class Reader(NamedTuple):
    """A primvar. With no `name`, it is whichever the mesh has for its UVs."""

    name: str
    fallback: Numbers
    is_uv: bool = False


class Transform(NamedTuple):
    uvs: "Node"
    scale: Numbers
    rotation: float
    translation: Numbers


class Lookup(NamedTuple):
    """Some channels of an image, which is as `Reach.image` gives it."""

    images: dict[int | None, Any]
    uvs: "Node"
    channels: tuple[int, ...]
    wrap: tuple[str, str]
    colorspace: str
    scale: Numbers
    bias: Numbers
    origin: str


Node: TypeAlias = Numbers | Reader | Transform | Lookup


@dataclass(frozen=True, eq=False)
class Network:
    """The inputs that a surface was given. One of no `kind` has only a colour and an opacity."""

    inputs: dict[str, Node]
    kind: str = ""
    name: str = ""
    opacity_mode: str = ""

    def readers(self) -> Iterator[Reader]:
        for node in self.inputs.values():
            while isinstance(node, Lookup | Transform):
                node = node.uvs
            if isinstance(node, Reader):
                yield node


UNBOUND = Network(
    {"diffuseColor": Reader("displayColor", (0.5,)), "opacity": Reader("displayOpacity", (1.0,))}
)


class Networks:
    def __init__(self, layers: Layers, reach: Reach) -> None:
        self._layers = layers
        self._reach = reach
        self._images: dict[object, dict[int | None, Any]] = {}

    def read(self, now: Moment, material: Prim) -> Network:
        """MaterialX is meant for final pictures, so it comes first if all its nodes are known."""
        api = UsdShade.Material(material.usd)
        sources = (api.ComputeSurfaceSource(each)[0] for each in ("mtlx", ""))
        shaders = [material.other(each.GetPrim()) for each in sources if each]
        shaders = [each for each in shaders if _kind(each) in (PREVIEW, STANDARD)]
        if not shaders:
            material.warn("materials that have no UsdPreviewSurface show their displayColor")
            return UNBOUND
        shader = shaders[0] if len(shaders) == 1 or _is_known(shaders[0], set()) else shaders[1]
        inputs = {name: self._node(now, shader, name, 0) for name in _inputs_of(shader)}
        given = {name: node for name, node in inputs.items() if node is not None}
        _warn_of_the_rest(shader, given)
        mode = str(_setting(now, shader, "opacityMode", ""))
        return Network(given, _kind(shader), material.usd.GetName(), mode)

    def images(self, path: Any, user: Prim) -> dict[int | None, Any]:
        """Of the value of an attribute that names a file."""
        if not (asset := self._layers.asset(path)) or not asset[0]:
            return {}
        if asset not in self._images:
            self._images[asset] = self._reach.image(*asset, user)
        return self._images[asset]

    def _node(self, now: Moment, shader: Prim, name: str, depth: int) -> Node | None:
        if (source := _source(shader, name)) is None:
            return None
        if not UsdShade.Output.IsOutput(source):
            return _numbers(now, source)
        if depth > _MAX_DEPTH:
            raise shader.error(f"its inputs form a loop, or a chain of over {_MAX_DEPTH} nodes")
        node = shader.other(source.GetPrim())
        kind = _kind(node)
        is_uv = name in ("st", "in", "texcoord")
        match kind:
            case "UsdUVTexture":
                return self._lookup(now, node, source.GetBaseName(), name, depth + 1)
            case "UsdTransform2d":
                uvs = self._uvs(now, node, "in", depth + 1)
                scale = _constant(now, node, "scale", (1, 1))
                [rotation] = _constant(now, node, "rotation", (0,))
                return Transform(uvs, scale, rotation, _constant(now, node, "translation", (0, 0)))
            case "UsdPrimvarReader":
                fallback = _numbers(now, _source(node, "fallback")) or (0.0,)
                return Reader(str(_setting(now, node, "varname", "")), fallback, is_uv)
            case "image":
                return self._image(now, node, source, depth + 1)
            case "normalmap":
                return self._node(now, node, "in", depth + 1)
            case "texcoord" | "geompropvalue":
                fallback = _numbers(now, _source(node, "default")) or (0.0,)
                return Reader(str(_setting(now, node, "geomprop", "")), fallback, is_uv)
        node.warn(f"nodes of the kind {quote(kind)} are left out")
        return _numbers(now, shader.usd.GetAttribute(f"inputs:{name}"))

    def _uvs(self, now: Moment, node: Prim, name: str, depth: int) -> Node:
        found = self._node(now, node, name, depth)
        if isinstance(found, Reader | Transform):
            return found
        return Reader("", (0, 0) if found is None or isinstance(found, Lookup) else found, True)

    def _lookup(self, now: Moment, node: Prim, output: str, use: str, depth: int) -> Node | None:
        channels = _CHANNELS.get(output, (0, 1, 2))
        file = _source(node, "file")
        if not (images := self.images(now.get(file), node)):
            fallback = _source(node, "fallback") and _constant(now, node, "fallback", (0, 0, 0, 1))
            is_harmless = fallback and use not in ("emissiveColor", "normal")
            return tuple(fallback[each] for each in channels) if is_harmless else None
        wrap_s, wrap_t = (
            _WRAPS.get(_setting(now, node, each, ""), "repeat") for each in ("wrapS", "wrapT")
        )
        stated = _setting(now, node, "sourceColorSpace", ""), file.GetColorSpace()
        spaces = (_SPACES.get(str(each).lower()) for each in stated)
        space = next(filter(None, spaces), "linear" if use == "normal" else "auto")
        scale = _constant(now, node, "scale", (1, 1, 1, 1))
        bias = _constant(now, node, "bias", (0, 0, 0, 0))
        uvs = self._uvs(now, node, "st", depth)
        return Lookup(images, uvs, channels, (wrap_s, wrap_t), space, scale, bias, str(node))

    def _image(self, now: Moment, node: Prim, output: Any, depth: int) -> Node | None:
        file = _source(node, "file")
        if not (images := self.images(now.get(file), node)):
            return None
        wrap_u, wrap_v = (
            _MATERIALX_WRAPS.get(_setting(now, node, f"{axis}addressmode", ""), "repeat")
            for axis in "uv"
        )
        kind = str(output.GetTypeName())
        space = _SPACES.get(file.GetColorSpace().lower(), "auto" if "color" in kind else "linear")
        channels = (0,) if kind == "float" else (0, 1, 2)
        uvs = self._uvs(now, node, "texcoord", depth)
        return Lookup(images, uvs, channels, (wrap_u, wrap_v), space, (1,) * 4, (0,) * 4, str(node))


def _warn_of_the_rest(shader: Prim, inputs: dict[str, Node]) -> None:
    for name, node in inputs.items():
        if node != _ONLY_AS_TEXTURES.get(name, node) and not isinstance(node, Lookup):
            shader.warn(f"a material's {name} is ignored unless it is a texture")
        if name in _UNREAD and any(each != _UNREAD[name] for each in node):
            shader.warn(f"a material's {name} is ignored")


def _inputs_of(shader: Prim) -> list[str]:
    names = (each.GetBaseName() for each in UsdShade.Shader(shader.usd).GetInputs())
    return [each for each in names if each not in _UNUSED]


def _is_known(shader: Prim, seen: set[Any]) -> bool:
    """Whether all the nodes that lead to it can be read."""
    seen.add(shader.usd.GetPath())
    sources = filter(None, (_source(shader, name) for name in _inputs_of(shader)))
    nodes = [shader.other(each.GetPrim()) for each in sources if UsdShade.Output.IsOutput(each)]
    return all(
        _kind(each) in _KNOWN and (each.usd.GetPath() in seen or _is_known(each, seen))
        for each in nodes
    )


def _kind(shader: Prim) -> str:
    """Without the types that a node's name ends in."""
    name = str(UsdShade.Shader(shader.usd).GetShaderId() or "").removeprefix("ND_")
    return name.partition("_")[0]


def _source(shader: Prim, name: str) -> Any:
    """The shader's output or the value that an input leads to, through any node graphs."""
    port = UsdShade.Shader(shader.usd).GetInput(name)
    return next(iter(port.GetValueProducingAttributes()), None) if port else None


def _setting(now: Moment, shader: Prim, name: str, default: Any) -> Any:
    return now.get(_source(shader, name)) or default


def _numbers(now: Moment, attribute: Any) -> Numbers | None:
    rows = numbers_in(now.get(attribute), attribute)
    return None if rows is None else tuple(rows[0].tolist())


def _constant(now: Moment, shader: Prim, name: str, default: Numbers) -> Numbers:
    """With as many numbers as `default`."""
    given = _numbers(now, _source(shader, name)) or default
    if len(given) == 1:
        return tuple(np.repeat(given, len(default)).tolist())
    return (*given, *default[len(given) :])[: len(default)]
