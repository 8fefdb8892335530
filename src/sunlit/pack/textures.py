"""Turning textures into graphs of the kernels' operations, and gathering their images."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Address, Buffer, Flag
from sunlit.compiler.native import NativeKernel, compile_native
from sunlit.errors import SceneError
from sunlit.images.header import ImageHeader
from sunlit.images.texels import space_meant
from sunlit.images.udim import find_tiles
from sunlit.kernels.geometry.attributes import OWN_SPACES
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.kernels.precompute.textures import Baking, bake_texture
from sunlit.kernels.recipes import recipe_for
from sunlit.kernels.textures.coordinates import (
    IN_OWN_SPACE,
    parity_at,
    read_image_at,
    within_border,
)
from sunlit.kernels.textures.footprints import BROAD
from sunlit.kernels.textures.images import UDIM_COLUMNS, read_cell
from sunlit.kernels.textures.noise import NOISY
from sunlit.kernels.textures.operations import blend, cell_parity, multiply, read_image, rise
from sunlit.kernels.textures.pages import PAGED, WAITS
from sunlit.kernels.textures.records import Cell, Coordinates, Lookup, Pages, Textures, Wrap
from sunlit.kernels.textures.shaders import ShaderKernel, leading_tables, raise_fault, shaders_in
from sunlit.pack.coordinates import lower_coordinates, surface_coordinates
from sunlit.pack.formulas import is_linear, lower_formula
from sunlit.pack.image_files import Colors, Reading, Source
from sunlit.pack.images import ImageKey, ImageStore, TextureBudget, source_key
from sunlit.pack.paging.waiting import call_on_host
from sunlit.pack.slots import Slot, constant_slot
from sunlit.pack.spaces import pack_spaces
from sunlit.pack.texture_code import Node, Program, as_node, number_slot
from sunlit.scene import patterns
from sunlit.scene import textures as graph
from sunlit.scene.formulas import Formula
from sunlit.scene.inputs import Input
from sunlit.scene.textures import ColorInput, ImageTexture

MAX_INSTRUCTIONS = 4096

_FLIP_V = np.array([[1, 0, 0], [0, -1, 1]])
_UVS = patterns.Coordinates("uv")
_STEEP = 1e12
# Given the mean of their inputs, these do not give the mean of their values.
_NONLINEAR = graph.Power, graph.Absolute, patterns.Noise, patterns.Dots


class Use(NamedTuple):
    """What a texture is for. That decides its images' colour space, and if they are filtered."""

    is_color: bool = False
    is_light: bool = False
    is_filtered: bool = False
    is_alpha: bool = False  # Its other channels are not read.
    uv_matrix: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    uvs: Node | None = None  # What stands in for those of the surface.
    is_of_directions: bool = False  # Its positions are on the unit sphere, and not in the scene.


# Averaging a colour gives the average picture. That does not hold for roughness, normals or masks.
REFLECTANCE = Use(True, is_filtered=True)
DATA = Use()
RADIANCE = Use(True, is_light=True)
BY_DIRECTION = Use(True, is_light=True, is_of_directions=True)


class _Read(NamedTuple):
    """A lookup whose texels are yet to be requested. A UDIM set has a source for each tile."""

    lookup: Lookup
    image: ImageTexture
    sources: list[Source | None]
    use: Use


class TexturePacker:
    """`add` each texture, and then `finish`. World positions are relative to `origin`."""

    def __init__(self, origin: NDArray[np.float64]) -> None:
        self.images = ImageStore()
        self.origin = origin
        self.shaders: list[ShaderKernel] = []  # Those of materials, whose tables it holds too.
        self._program = Program()
        self._lookups: list[tuple[Lookup, list[ImageKey | None]]] = []
        self._starts: dict[tuple[object, Use, frozenset[object]], int] = {}
        self._masks: dict[int, frozenset[object]] = {}  # The images whose alpha a texture reads.
        self._reads: list[_Read] = []
        self._images_read: dict[int, range] = {}
        self._nodes: dict[tuple[object, Use], Node | Slot] = {}
        self._first_cells: dict[graph.Atlas, int] = {}
        self._cell_count = 0

    def add(self, texture: ColorInput, use: Use, opacity: ColorInput = 1.0) -> int:
        """`opacity` is that of the surface, which may mask an image by its own alpha."""
        masks = frozenset[object]()
        if use.is_color and isinstance(opacity, graph.Texture):
            masks = self._masks[self.add(opacity, DATA)]
        if (texture, use, masks) not in self._starts:
            self._nodes = {}
            self._reads = []
            first_lookup = len(self._lookups)
            start = self._program.add(self._lower(texture, use))
            alphas = (each.image.source for each in self._reads if each.use.is_alpha)
            self._masks[start] = frozenset(map(source_key, alphas))
            self._request_reads(masks | self._masks[start])
            self._starts[texture, use, masks] = start
            self._images_read[start] = range(first_lookup, len(self._lookups))
        return self._starts[texture, use, masks]

    def add_lookup(self, image: ImageTexture, use: Use) -> Slot:
        """For a material's shader."""
        self._reads = []
        slot = self._lookup_slot(image, use)
        self._request_reads(frozenset())
        return slot

    def flags(self) -> set[Flag]:
        present = {
            OWN_SPACES: self._program.uses(IN_OWN_SPACE),
            BROAD: self.images.is_broad,
            PAGED: self.images.paged is not None,
        }
        return self._program.flags() | {flag for flag in present if present[flag]}

    def host_flags(self) -> set[Flag]:
        """Once finished, those that a kernel needs for `call_on_host`."""
        return {PAGED, WAITS} if self.images.paged else set()

    def images_of(self, texture: int) -> list[ImageHeader]:
        keys = (key for lookup in self._images_read[texture] for key in self._lookups[lookup][1])
        return [key[0].header for key in keys if key]

    def finest_texel(self, texture: int) -> float:
        """The narrowest of its images' texels, in UVs. It is infinite if it has none."""
        densest = 0.0
        for lookup, keys in (self._lookups[each] for each in self._images_read[texture]):
            across = math.hypot(lookup.s.x, lookup.s.y)
            down = math.hypot(lookup.t.x, lookup.t.y)
            for header in (key[0].header for key in keys if key):
                densest = max(densest, across * header.width, down * header.height)
        return 1 / densest if densest else math.inf

    def request(
        self, image: ImageTexture, source: Source, use: Use, *, is_masked: bool = False
    ) -> ImageKey:
        dtype = self.images.header(source, image.origin).dtype
        space = space_meant(image.colorspace, dtype, is_color=use.is_color)
        reading = Reading(space, _colors_for(image, use, is_masked))
        return self.images.request(source, reading, mips=use.is_filtered, is_light=use.is_light)

    def finish(self, budget: TextureBudget) -> tuple[Textures, dict[ImageKey, int]]:
        images, texels, rows = self.images.load(budget, self._filterable())
        lookups = []
        shaders = [*shaders_in(self.flags()), *self.shaders]
        tiles = leading_tables(shaders).tolist() if shaders or self._program.uses(NOISY) else []
        for lookup, keys in self._lookups:
            found = [rows[key] if key else NONE for key in keys]
            image = len(tiles) if lookup.tiles else found[0]
            is_filtered = lookup.is_filtered or (self.images.is_broad and _may_blur(lookup))
            lookups.append(replace(lookup, image=image, is_filtered=is_filtered))
            tiles += found if lookup.tiles else []
        code, operands = self._program.buffers()
        textures = Textures(
            code=code,
            operands=operands,
            lookups=types.buffer_of(Lookup, lookups),
            tables=types.buffer_of(int, tiles),
            cells=self._cells(),
            spaces=pack_spaces(np.eye(4)[None], self.origin),
            images=images,
            texels=texels,
            pages=types.emptied(Pages, fetch=Address(0)),
            faults=types.counter(),
            origin=Vec3(*self.origin),
        )
        return textures, rows

    def evaluate(self, textures: Textures, texture: int, points: NDArray[Any]) -> NDArray[Any]:
        """Once finished, the RGBA of a texture at an array of `TexturePoint`s."""
        baking = Baking(texture, Buffer(points), types.zeros(Vec4, len(points)))
        call_on_host(lambda served: self._baker(served, baking), textures, self.images.paged)
        raise_fault(textures.faults.array[0], self.flags())
        return baking.values.array

    def bake(self, textures: Textures, texture: int, points: NDArray[Any]) -> NDArray[np.float32]:
        """The same, as the RGB of a light."""
        rgb = self.evaluate(textures, texture, points)[:, :3]
        return np.asarray(np.fmin(np.fmax(rgb, 0), 1e30), np.float32)

    @functools.cached_property
    def _baker(self) -> NativeKernel:
        return compile_native(bake_texture, self.flags() | self.host_flags())

    def _filterable(self) -> Iterator[ImageKey]:
        blurred = (keys for lookup, keys in self._lookups if _may_blur(lookup))
        return (key for keys in blurred for key in keys if key)

    def _cells(self) -> Buffer[Cell]:
        rows = np.vstack([np.zeros((0, 4), np.int32), *(each.cells for each in self._first_cells)])
        return Buffer(rows.view(types.dtype_of(Cell))[:, 0])

    def _request_reads(self, masks: frozenset[object]) -> None:
        for lookup, image, sources, use in self._reads:
            is_masked = bool(masks) and source_key(image.source) in masks
            keys = [
                None if each is None else self.request(image, each, use, is_masked=is_masked)
                for each in sources
            ]
            self._lookups.append((lookup, keys))

    def _lower(self, texture: Any, use: Use) -> Node | Slot:
        if not isinstance(texture, graph.Texture):
            red, green, blue = np.broadcast_to(texture, 3).tolist()
            return red, green, blue, 1
        if (texture, use) not in self._nodes:
            self._nodes[texture, use] = self._lower_texture(texture, use)
            if len(self._nodes) > MAX_INSTRUCTIONS:
                raise SceneError(f"a texture passes the limit of {MAX_INSTRUCTIONS:,} nodes")
        return self._nodes[texture, use]

    def _lower_texture(self, texture: graph.Texture, use: Use) -> Node | Slot:
        """A texture is its recipe, unless it needs files or doubles, or changes its children."""
        match texture:
            case graph.ImageTexture():
                s, t = np.insert(_FLIP_V @ np.reshape(use.uv_matrix, (3, 3)), 2, 0, axis=1)
                return self._image(texture, use, s, t, Coordinates(texture.uv_set))
            case graph.Projected():
                return self._projected(texture, use)
            case graph.Atlas():
                return self._atlas(texture, use)
            case graph.Checker():
                cells = self._lower(texture.first, use), self._lower(texture.second, use)
                return Node(blend, (*cells, self._parity(texture, use)))
            case patterns.Coordinates(kind="object") if use.is_of_directions:
                return self._lower(replace(texture, kind="position"), use)
            case patterns.Coordinates():
                uvs = use.uvs or surface_coordinates(Coordinates.UV)
                matrix = np.reshape(use.uv_matrix, (3, 3))
                return lower_coordinates(texture, uvs, matrix, self._origin_for(use))
            case patterns.Mapped():
                uvs = as_node(self._lower(texture.uvs, _as_key(use)))
                inner = use._replace(uvs=uvs, uv_matrix=DATA.uv_matrix, is_filtered=False)
                return self._lower(texture.source, inner)
            case patterns.Composite():
                return self._lower(texture.graph, use)
            case Formula():
                inner = use if is_linear(texture) else use._replace(is_filtered=False)
                return lower_formula(texture, lambda each: self._lower(each, inner))
            case graph.Ramp(stops=[_, *_]):
                return self._through_stops(texture, use)
            case graph.UvTransform():
                matrix = uv_matrix(texture) @ np.reshape(use.uv_matrix, (3, 3))
                return self._lower(texture.source, use._replace(uv_matrix=tuple(matrix.flat)))
        recipe = recipe_for(type(texture))
        operands = (
            self._operand(getattr(texture, name), each, _input_use(texture, each, use))
            for name, each in recipe.inputs.items()
        )
        if not isinstance(recipe.kernel, ShaderKernel):
            return Node(recipe.kernel, tuple(operands))
        images = (self._lookup_slot(getattr(texture, name), use) for name in recipe.images)
        x, y, z = self._origin_for(use)
        has_own_uvs = use.uvs or use.uv_matrix != DATA.uv_matrix
        own = self._lower(_UVS, _as_key(use)) if has_own_uvs else number_slot(0)
        return Node(recipe.kernel, (*operands, *images, (x, y, z, 0), own))

    def _lookup_slot(self, image: ImageTexture, use: Use) -> Slot:
        """For a shader, which reads the image at UVs of its own."""
        s, t = np.insert(_FLIP_V, 2, 0, axis=1)
        self._image(image, use._replace(is_filtered=False, is_alpha=False), s, t, Coordinates.UV)
        return number_slot(self._last_lookup())

    def _operand(self, value: Any, declared: Input, use: Use) -> Node | Slot:
        if isinstance(value, graph.Texture):
            return self._lower(value, use)
        return constant_slot(value, declared, self._origin_for(use))

    def _origin_for(self, use: Use) -> NDArray[np.float64]:
        return np.zeros(3) if use.is_of_directions else self.origin

    def _parity(self, checker: graph.Checker, use: Use) -> Node:
        frequency = number_slot(1 / checker.size)
        if checker.coordinates:
            return Node(parity_at, (self._lower(checker.coordinates, _as_key(use)), frequency))
        x, y, z = self._origin_for(use) / checker.size % 2
        return Node(cell_parity, ((x, y, z, 0), frequency))

    def _projected(self, texture: graph.Projected, use: Use) -> Node:
        s, t = np.array([texture.s, texture.t])
        for form, wrap in zip((s, t), texture.image.wrap, strict=True):
            form[3] += form[:3] @ self._origin_for(use)
            form[3] -= 0 if wrap in ("clamp", "black") else 2 * round(form[3] / 2)
        unfiltered = use._replace(is_filtered=False, uvs=None)
        return self._image(texture.image, unfiltered, s, t, Coordinates.POSITION)

    def _atlas(self, atlas: graph.Atlas, use: Use) -> Node:
        if atlas not in self._first_cells:
            self._first_cells[atlas] = self._cell_count
            self._cell_count += len(atlas.cells)
            if self._cell_count > graph.MAX_CELLS:
                raise SceneError(f"Ptex textures pass the limit of {graph.MAX_CELLS:,} faces")
        source: Any = atlas.image.source
        header = self.images.keep_whole(source, atlas.image.origin)
        # Only `finest_texel` reads these: the share of the image that a unit of UVs spans.
        across, down = atlas.cells[:, 2:].max(axis=0) / (header.width, header.height)
        s, t = np.diag([across, down, 0, 0])[:2]
        self._image(atlas.image, use._replace(is_filtered=False), s, t, Coordinates.UV)
        numbers = self._last_lookup(), self._first_cells[atlas], len(atlas.cells)
        return Node(read_cell, tuple(map(number_slot, numbers)))

    def _last_lookup(self) -> int:
        return len(self._lookups) + len(self._reads) - 1

    def _through_stops(self, ramp: graph.Ramp, use: Use) -> Node | Slot:
        key = self._lower(ramp.source, _as_key(use))
        node = self._lower(ramp.stops[0][1], use)
        for (start, _), (end, color) in itertools.pairwise(ramp.stops):
            rate = 1 / max(end - start, 1 / _STEEP)
            share = Node(rise, (key, number_slot(end), number_slot(rate)))
            node = Node(blend, (node, self._lower(color, use), share))
        return node

    def _image(
        self, image: ImageTexture, use: Use, s: Any, t: Any, coordinates: Coordinates
    ) -> Node:
        source: Any = image.source
        sources: list[Source | None]
        if isinstance(source, Path) and (tiles := find_tiles(source)):
            count = (max(tiles) // UDIM_COLUMNS + 1) * UDIM_COLUMNS
            sources = [tiles.get(i) for i in range(count)]
            wrap_s = wrap_t = Wrap.CLAMP
        else:
            count = 0
            sources = [source]
            wrap_s, wrap_t = (Wrap[name.upper()] for name in image.wrap)
        modes = wrap_s, wrap_t, image.nearest, use.is_filtered
        lookup = Lookup(Vec4(*s), Vec4(*t), coordinates, NONE, count, *modes)
        self._reads.append(_Read(lookup, image, sources, use))
        number = number_slot(self._last_lookup())
        texels = Node(read_image_at, (use.uvs, number)) if use.uvs else Node(read_image, (number,))
        if Wrap.BLACK not in (wrap_s, wrap_t):
            return texels
        share = Node(within_border, (use.uvs or surface_coordinates(coordinates), number))
        return Node(multiply, (texels, share))


def _may_blur(lookup: Lookup) -> bool:
    """Only UVs have a ray's footprint. Texels that are not to be blended may be labels."""
    return lookup.coordinates != Coordinates.POSITION and not lookup.is_nearest


def _colors_for(image: ImageTexture, use: Use, is_masked: bool) -> Colors:
    """A light with no mask gives just what is stored, and data may have anything in its alpha."""
    if use.is_alpha:
        return Colors.ANY
    if not image.unpremultiply:
        return Colors.STORED
    if use.is_color and is_masked:
        return Colors.BLED
    return Colors.STRAIGHT if use.is_color and not use.is_light else Colors.STORED


def _input_use(texture: graph.Texture, declared: Input, use: Use) -> Use:
    if isinstance(texture, graph.Channel):
        return _as_data(use)._replace(is_alpha=texture.channel == "a")
    if isinstance(texture, _NONLINEAR) or hasattr(texture, "shader"):
        use = use._replace(is_filtered=False)
    return _as_data(use) if declared.is_data else use


def _as_data(use: Use) -> Use:
    return use._replace(is_color=False, is_light=False, is_alpha=False)


def _as_key(use: Use) -> Use:
    """For values that choose among others, and so must not be averaged."""
    return _as_data(use)._replace(is_filtered=False)


def uv_matrix(transform: graph.UvTransform) -> NDArray[np.float64]:
    cos = math.cos(math.radians(transform.rotation))
    sin = math.sin(math.radians(transform.rotation))
    matrix = np.eye(3)
    matrix[:2, :2] = np.array([[cos, -sin], [sin, cos]]) * transform.scale
    matrix[:2, 2] = transform.offset
    return matrix
