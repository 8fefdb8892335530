"""Compiling texture graphs to instructions for the kernels' interpreter."""

import math
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_native
from sunlit.errors import SceneError
from sunlit.images.header import ImageHeader
from sunlit.images.udim import find_tiles
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.textures import Baking, bake_texture
from sunlit.kernels.textures.graphs import REGISTERS
from sunlit.kernels.textures.images import UDIM_COLUMNS
from sunlit.kernels.textures.records import Coordinates, Instruction, Lookup, Opcode, Textures, Wrap
from sunlit.pack.images import ImageKey, ImageStore, Source, TextureBudget
from sunlit.scene import textures as graph
from sunlit.scene.textures import ColorInput, ImageTexture

MAX_INSTRUCTIONS = 4096

_FLIP_V = np.array([[1, 0, 0], [0, -1, 1]])
_STEEP = 1e12


class Use(NamedTuple):
    """What a texture is for. That decides its images' colour space, and if they are filtered."""

    is_color: bool = False
    is_light: bool = False
    is_filtered: bool = False
    uv_matrix: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)


# Averaging a colour gives the average picture. That does not hold for roughness, normals or masks.
REFLECTANCE = Use(True, is_filtered=True)
DATA = Use()
RADIANCE = Use(True, is_light=True)


@dataclass(frozen=True, eq=False)
class _Node:
    opcode: Opcode
    operands: tuple["_Node", ...] = ()
    value: tuple[float, ...] = (0, 0, 0, 0)
    lookup: int = 0


class TexturePacker:
    """`add` each texture, and then `finish`. World positions are relative to `origin`."""

    def __init__(self, origin: NDArray[np.float64]) -> None:
        self.images = ImageStore()
        self._origin = origin
        self._code: list[Instruction] = []
        self._lookups: list[tuple[Lookup, list[ImageKey | None]]] = []
        self._starts: dict[tuple[object, Use], int] = {}
        self._nodes: dict[tuple[object, Use], _Node] = {}

    def add(self, texture: ColorInput, use: Use) -> int:
        if (texture, use) not in self._starts:
            self._starts[texture, use] = len(self._code)
            self._nodes = {}
            self._code += _allocate_registers(self._lower(texture, use))
        return self._starts[texture, use]

    def images_of(self, texture: int) -> list[ImageHeader]:
        steps = takewhile(lambda step: step.opcode != Opcode.RETURN, self._code[texture:])
        keys = (
            key for step in steps if step.opcode == Opcode.IMAGE for key in self._lookups[step.a][1]
        )
        return [key[0].header for key in keys if key]

    def request(self, image: ImageTexture, source: Source, use: Use) -> ImageKey:
        is_integer = self.images.header(source, image.origin).dtype.kind == "u"
        space = {"srgb": "srgb", "linear": "linear", "raw": "linear", "auto": "auto"}.get(
            image.colorspace.lower(), image.colorspace
        )
        if space == "auto":
            space = "srgb" if is_integer and use.is_color else "linear"
        return self.images.request(
            source, space, mips=use.is_filtered, is_light=use.is_light, is_color=use.is_color
        )

    def finish(self, budget: TextureBudget) -> tuple[Textures, dict[ImageKey, int]]:
        images, texels, rows = self.images.load(budget)
        lookups = []
        tiles = list[int]()
        for lookup, keys in self._lookups:
            found = [rows[key] if key else NONE for key in keys]
            lookups.append(replace(lookup, image=len(tiles) if lookup.tiles else found[0]))
            tiles += found if lookup.tiles else []
        tables = types.buffer_of(Lookup, lookups), types.buffer_of(int, tiles)
        return Textures(types.buffer_of(Instruction, self._code), *tables, images, texels), rows

    def _lower(self, texture: Any, use: Use) -> _Node:
        if not isinstance(texture, graph.Texture):
            return _Node(Opcode.CONSTANT, value=(*np.broadcast_to(texture, 3).tolist(), 1))
        if (texture, use) not in self._nodes:
            self._nodes[texture, use] = self._lower_texture(texture, use)
            if len(self._nodes) > MAX_INSTRUCTIONS:
                raise SceneError(f"a texture passes the limit of {MAX_INSTRUCTIONS:,} nodes")
        return self._nodes[texture, use]

    def _lower_texture(self, texture: graph.Texture, use: Use) -> _Node:
        data = use._replace(is_color=False, is_light=False)

        def mix(first: ColorInput, second: ColorInput, mask: _Node) -> _Node:
            return _Node(Opcode.MIX, (self._lower(first, use), self._lower(second, use), mask))

        match texture:
            case graph.ImageTexture():
                s, t = np.insert(_FLIP_V @ np.reshape(use.uv_matrix, (3, 3)), 2, 0, axis=1)
                return self._image(texture, use, s, t, Coordinates(texture.uv_set))
            case graph.Projected():
                s, t = np.array([texture.s, texture.t])
                for form, wrap in zip((s, t), texture.image.wrap, strict=True):
                    form[3] += form[:3] @ self._origin
                    form[3] -= 0 if wrap == "clamp" else 2 * round(form[3] / 2)
                unfiltered = use._replace(is_filtered=False)
                return self._image(texture.image, unfiltered, s, t, Coordinates.POSITION)
            case graph.Checker():
                grid = (*(self._origin / texture.size % 2), 1 / texture.size)
                return mix(texture.first, texture.second, _Node(Opcode.CHECKER, value=grid))
            case graph.VertexColor():
                return _Node(Opcode.VERTEX_COLOR)
            case graph.Mix():
                return mix(
                    texture.first, texture.second, _channel(self._lower(texture.mask, data), "r")
                )
            case graph.Multiply():
                factors = self._lower(texture.first, use), self._lower(texture.second, use)
                return _Node(Opcode.MULTIPLY, factors)
            case graph.Ramp(stops=()):
                return mix(texture.low, texture.high, _rise(self._lower(texture.source, use), 0, 1))
            case graph.Ramp():
                key = _channel(self._lower(texture.source, data._replace(is_filtered=False)), "r")
                node = self._lower(texture.stops[0][1], use)
                for (start, _), (end, color) in zip(texture.stops, texture.stops[1:], strict=False):
                    node = _Node(
                        Opcode.MIX, (node, self._lower(color, use), _rise(key, start, end))
                    )
                return node
            case graph.Channel():
                return _channel(self._lower(texture.source, data), texture.channel)
            case graph.UvTransform():
                matrix = uv_matrix(texture) @ np.reshape(use.uv_matrix, (3, 3))
                return self._lower(texture.source, use._replace(uv_matrix=tuple(matrix.flat)))
        raise SceneError(f"{type(texture).__name__} is not a texture that Sunlit knows")

    def _image(
        self, image: ImageTexture, use: Use, s: Any, t: Any, coordinates: Coordinates
    ) -> _Node:
        source: Any = image.source
        keys: list[ImageKey | None]
        if isinstance(source, Path) and (tiles := find_tiles(source)):
            count = (max(tiles) // UDIM_COLUMNS + 1) * UDIM_COLUMNS
            keys = [
                self.request(image, tiles[i], use) if i in tiles else None for i in range(count)
            ]
            wrap_s = wrap_t = Wrap.CLAMP
        else:
            count = 0
            keys = [self.request(image, source, use)]
            wrap_s, wrap_t = (Wrap[name.upper()] for name in image.wrap)
        modes = wrap_s, wrap_t, image.nearest, use.is_filtered
        self._lookups.append((Lookup(Vec4(*s), Vec4(*t), coordinates, NONE, count, *modes), keys))
        return _Node(Opcode.IMAGE, lookup=len(self._lookups) - 1)


def bake(textures: Textures, texture: int, points: NDArray[Any]) -> NDArray[np.float32]:
    """The RGB of a texture at an array of `TexturePoint`s."""
    baking = Baking(texture, Buffer(points), types.zeros(Vec4, len(points)))
    compile_native(bake_texture)(textures, baking)
    return np.asarray(np.fmin(np.fmax(baking.values.array[:, :3], 0), 1e30), np.float32)


def _channel(node: _Node, name: str) -> _Node:
    return _Node(Opcode.CHANNEL, (node,), tuple(float(each == name) for each in "rgba"))


def _rise(node: _Node, start: float, end: float) -> _Node:
    """0 up to `start`, and 1 from `end` on."""
    return _Node(Opcode.RAMP, (node,), (end, 1 / max(end - start, 1 / _STEEP), 1, 0))


def uv_matrix(transform: graph.UvTransform) -> NDArray[np.float64]:
    cos = math.cos(math.radians(transform.rotation))
    sin = math.sin(math.radians(transform.rotation))
    matrix = np.eye(3)
    matrix[:2, :2] = np.array([[cos, -sin], [sin, cos]]) * transform.scale
    matrix[:2, 2] = transform.offset
    return matrix


def _allocate_registers(root: _Node) -> list[Instruction]:
    """Each node is computed once. Deeper operands go first, so that few values wait at a time."""
    heights: dict[_Node, int] = {}
    for node in _post_order(root, {}):
        heights[node] = 1 + max((heights[operand] for operand in node.operands), default=0)
    order = _post_order(root, heights)
    last_reader = {operand: node for node in order for operand in node.operands}
    free = [*range(REGISTERS)][::-1]
    held = dict[_Node, int]()
    code = []
    for node in order:
        a, b, c = [*(held[operand] for operand in node.operands), 0, 0, 0][:3]
        free += [
            held.pop(each) for each in dict.fromkeys(node.operands) if last_reader[each] is node
        ]
        if not free:
            raise SceneError(f"a texture needs more than {REGISTERS} values at once; simplify it")
        held[node] = free.pop()
        code.append(Instruction(node.opcode, held[node], a or node.lookup, b, c, Vec4(*node.value)))
    return [*code, Instruction(Opcode.RETURN, 0, held[root], 0, 0, Vec4(0, 0, 0, 0))]


def _post_order(root: _Node, heights: dict[_Node, int]) -> list[_Node]:
    done: dict[_Node, None] = {}
    stack = [root]
    while stack:
        if waiting := [operand for operand in stack[-1].operands if operand not in done]:
            stack.append(max(waiting, key=lambda operand: heights.get(operand, 0)))
        else:
            done[stack.pop()] = None
    return [*done]
