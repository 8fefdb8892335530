"""What a 3MF file builds, in metres and with Z up."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sunlit.files.sources import blaming, quote
from sunlit.formats.libraries import read_in_child
from sunlit.formats.limits import check_object_count
from sunlit.formats.models import WholeFile
from sunlit.formats.text.names import printable
from sunlit.formats.threemf.objects import Objects
from sunlit.formats.threemf.package import open_package
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, Mesh
from sunlit.scene.transforms import Matrix, identity, scale

_METRES = {
    "MicroMeter": 1e-6,
    "MilliMeter": 1e-3,
    "CentiMeter": 1e-2,
    "Inch": 0.0254,
    "Foot": 0.3048,
    "Meter": 1.0,
}
_MAX_NESTING = 100


class _Assembly(NamedTuple):
    name: str
    shapes: list[Mesh | Curves]
    components: list[tuple["_Assembly", Matrix]]
    size: int  # The objects that it comes to.

    def placed(self, to_world: Matrix, name: str) -> Iterator[Mesh | Curves]:
        name = self.name or name
        for shape in self.shapes:
            yield replace(shape, to_world=to_world, name=name)
        for component, matrix in self.components:
            yield from component.placed(to_world @ matrix, name)


def read_3mf(path: Path) -> Scene:
    return read_in_child(path, "3MF", "lib3mf", _read)


@np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
def _read(path: Path, folder: Path) -> Scene:
    place = WholeFile(path)
    model = open_package(place, folder / "model.3mf")
    build = _Builder(model, place).build()
    check_object_count(build.size, place)
    with blaming(place):
        objects = [*build.placed(scale(_METRES[model.GetUnit().name]), printable(path.stem))]
    if not objects:
        raise place.error("the file builds no triangles")
    return Scene(objects, up="z")


class _Builder:
    """Reads each object once, so that its copies share their arrays."""

    def __init__(self, model: Any, place: WholeFile) -> None:
        self._model = model
        self._place = place
        self._objects = Objects(model, place)
        self._assemblies: dict[int, _Assembly] = {}

    def build(self) -> _Assembly:
        items = self._model.GetBuildItems()
        components = []
        while items.MoveNext():
            item = items.GetCurrent()
            components.append((self._assembly(item, 0), _matrix(item.GetObjectTransform())))
        return _Assembly("", [], components, sum(each.size for each, _ in components))

    def _assembly(self, user: Any, depth: int) -> _Assembly:
        if depth > _MAX_NESTING:
            raise self._place.error(f"components pass the nesting limit of {_MAX_NESTING}")
        if (number := user.GetObjectResourceID()) not in self._assemblies:
            self._assemblies[number] = self._read(user.GetObjectResource(), depth)
        return self._assemblies[number]

    def _read(self, source: Any, depth: int) -> _Assembly:
        name = printable(source.GetName())
        if source.IsComponentsObject():
            users = map(source.GetComponent, range(source.GetComponentCount()))
            parts = [(self._assembly(x, depth + 1), _matrix(x.GetTransform())) for x in users]
            return _Assembly(name, [], parts, 1 + sum(each.size for each, _ in parts))
        shapes = []
        if not source.IsMeshObject():
            self._place.warn(f"the object {quote(name)} is not a mesh, and is skipped")
        elif source.GetType().name != "Other":  # As slicers mark their modifiers.
            with blaming(self._place):
                shapes = [*self._objects.shapes(source)]
        return _Assembly(name, shapes, [], max(len(shapes), 1))


def _matrix(transform: Any) -> Matrix:
    matrix = identity()
    matrix[:3] = np.frombuffer(transform, np.float32).reshape(4, 3).T
    return matrix
