"""Shapes from the objects of the PyVista library, which Sunlit does not itself import."""

import inspect
import reprlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.formats.models import fields_for
from sunlit.formats.points import cloud_of
from sunlit.formats.vertex_colors import linear_colors
from sunlit.scene import polygons
from sunlit.scene.colormaps import colormap
from sunlit.scene.lines import Lines
from sunlit.scene.shapes import Curves, Mesh, PointCloud

_COLOR_NAMES = "rgb", "rgba", "color", "colors", "colour", "colours"


class _Cells(NamedTuple):
    """Those of one kind. `numbers` are their rows in the cell data."""

    corners: NDArray[Any]
    sizes: NDArray[Any]
    numbers: NDArray[np.intp]

    def at_least(self, size: int) -> "_Cells":
        is_kept = self.sizes >= size
        corners = self.corners[is_kept.repeat(self.sizes)]
        return _Cells(corners, self.sizes[is_kept], self.numbers[is_kept])


class _Block(NamedTuple):
    """A surface, and the `values` that it is to show: colours, or one number in each row."""

    name: str
    surface: Any
    values: NDArray[Any] | None
    is_by_cell: bool


def is_pyvista(source: object) -> bool:
    return any(each.__module__.startswith("pyvista.") for each in type(source).__mro__)


def from_pyvista(
    source: Any, *, scalars: str | bool = True, cmap: Any = "viridis", vmin: float | None = None,
    vmax: float | None = None, **fields: Any,
) -> Any:  # fmt: skip
    """A shape from a PyVista data set, or a list if it has several blocks or kinds of cell.

    Polygons and strips give a `Mesh`, with their normals and UVs. Lines give `Curves`, and points a
    `PointCloud`. A grid gives its surface.

    `scalars` names the point or cell data to show; by default it is the active one, and false shows
    none. Bytes in three or four columns are colours, as is an array with a name such as "RGB". Any
    other goes through `colormap`, with one range for all blocks, and vectors by their length.
    `fields`, such as `material` or `radius`, go to the shapes that have them.
    """
    if not (is_pyvista(source) and hasattr(source, "extract_surface")):
        raise SceneError(f"expected a PyVista data set, not {reprlib.repr(source)}")
    if fields.keys() & {"color", "colors"}:
        scalars = False
    blocks = [_block(name, each, scalars) for name, each in _leaves(source, "")]
    if isinstance(scalars, str) and all(each.values is None for each in blocks):
        raise FieldError("scalars", "the name of point data or cell data", repr(scalars))
    numbers = [each.values for each in blocks if each.values is not None and each.values.ndim == 1]
    mapped = colormap(np.concatenate(numbers), cmap, vmin=vmin, vmax=vmax) if numbers else None
    shapes: list[Mesh | Curves | PointCloud] = []
    start = 0
    for block in blocks:
        colors = block.values
        if mapped is not None and colors is not None and colors.ndim == 1:
            colors = mapped[start : start + len(colors)]
            start += len(colors)
        shapes += _shapes(block, colors, {"name": block.name} | fields)
    return shapes[0] if len(shapes) == 1 and not hasattr(source, "n_blocks") else shapes


def _leaves(source: Any, name: str) -> Iterator[tuple[str, Any]]:
    if hasattr(source, "n_blocks"):
        for index in range(source.n_blocks):
            path = f"{name}/{source.get_block_name(index) or index}"
            yield from _leaves(source[index], path.lstrip("/"))
    elif source is not None and source.n_points:
        yield name, source


def _block(name: str, data: Any, scalars: str | bool) -> _Block:
    association, active = data.active_scalars_info
    wanted = active if scalars is True else scalars
    is_by_cell = association.name == "CELL" if scalars is True else wanted not in data.point_data
    surface = _surface(data)
    table = surface.cell_data if is_by_cell else surface.point_data
    values = _shown(wanted, np.asarray(table[wanted])) if wanted and wanted in table else None
    return _Block(name, surface, values, is_by_cell)


def _surface(data: Any) -> Any:
    if hasattr(data, "GetPolys"):
        return data
    if not data.n_cells:
        return data.cast_to_poly_points()
    # Later releases warn unless they are told which, and earlier ones have no choice.
    has_choice = "algorithm" in inspect.signature(data.extract_surface).parameters
    choice = {"algorithm": "dataset_surface"} if has_choice else {}
    return data.extract_surface(pass_pointid=False, pass_cellid=False, **choice)


def _shown(name: str, values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "US":
        return np.unique(values, return_inverse=True)[1]
    if values.dtype.kind == "c":
        values = values.real
    if values.ndim == 1:
        return values
    if values.shape[1] in (3, 4) and (values.dtype == np.uint8 or name.lower() in _COLOR_NAMES):
        return linear_colors(values[:, :3])
    return np.asarray(np.linalg.norm(values, axis=1))


def _shapes(block: _Block, colors: Any, fields: dict[str, Any]) -> Iterator[Any]:
    surface = block.surface
    points = np.asarray(surface.points)
    dots, lines, faces, strips = _cells(surface)

    def painted(cells: _Cells) -> dict[str, Any]:
        rows = cells.numbers.repeat(cells.sizes) if block.is_by_cell else cells.corners
        return {} if colors is None else {"colors": colors[rows]}

    faces = faces.at_least(3)
    strips = strips.at_least(3)
    if len(faces.sizes) or len(strips.sizes):
        yield _mesh(block, faces, strips, colors, fields_for(Mesh, fields))
    if len(lines.sizes):
        own = painted(lines) | fields_for(Curves, fields)
        yield Lines(points[lines.corners], counts=lines.sizes, **own)
    if not surface.n_cells:
        every = np.arange(len(points))
        dots = _Cells(every, np.ones(len(points), int), every)
    if len(dots.sizes):
        yield cloud_of(points[dots.corners], **painted(dots) | fields_for(PointCloud, fields))


def _cells(surface: Any) -> Iterator[_Cells]:
    """In the order of VTK's cell data."""
    first = 0
    for cells in surface.GetVerts(), surface.GetLines(), surface.GetPolys(), surface.GetStrips():
        sizes = np.diff(np.asarray(cells.GetOffsetsArray())).astype(np.int32)
        corners = np.asarray(cells.GetConnectivityArray()).astype(np.int32)
        yield _Cells(corners, sizes, first + np.arange(len(sizes)))
        first += len(sizes)


def _mesh(block: _Block, faces: _Cells, strips: _Cells, colors: Any, fields: Any) -> Mesh:
    surface = block.surface
    positions = np.asarray(surface.points, np.float64)
    cut = faces.corners[polygons.triangulate(positions, faces.corners, faces.sizes)]
    triangles = np.concatenate([cut, strips.corners[polygons.strips(strips.sizes)]])
    cells = np.concatenate([each.numbers.repeat(each.sizes - 2) for each in (faces, strips)])
    face_ids = np.append(cells[: len(cut)], surface.n_cells + np.arange(len(triangles) - len(cut)))
    own = {
        "normals": surface.point_data.active_normals,
        "uvs": surface.active_texture_coordinates,
        "colors": None if block.is_by_cell else colors,
    }
    if own["uvs"] is not None:
        own["uvs"] = np.asarray(own["uvs"])[:, :2]
    mesh = Mesh(positions, triangles, face_ids=face_ids, **own | fields)
    return mesh.with_face_colors(colors[cells]) if block.is_by_cell and colors is not None else mesh
