"""The shapes of a file, gathered into the world or into named objects."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sunlit.errors import SceneError
from sunlit.files.sources import Location
from sunlit.formats.limits import check_object_count
from sunlit.formats.pbrt import batches
from sunlit.formats.pbrt.batches import SmallMesh
from sunlit.formats.pbrt.curves import Strands
from sunlit.formats.pbrt.definitions import Definition, Reference
from sunlit.formats.pbrt.geometry import Geometry, Triangles
from sunlit.formats.pbrt.library import Library
from sunlit.formats.pbrt.parameters import SPECTRUM_TYPES, Parameters
from sunlit.formats.pbrt.scanner import Parameter
from sunlit.formats.pbrt.shapes import ShapeReader
from sunlit.formats.tracks import Track

SEPARATE_SHAPES = 1000

_BATCH_SHAPES = 8192
_BATCH_BYTES = 1 << 20  # Of their points.


class Surface(NamedTuple):
    """What the graphics state gives a shape, besides its place; and the shape's own textures.

    `media` are those inside and outside it, if they differ. None among them is a vacuum.
    """

    material: Definition | Reference
    light: Definition | None = None
    is_reversed: bool = False
    alpha: Definition | None = None
    displacement: Definition | None = None
    media: tuple[Reference | None, Reference | None] | None = None


class Part(NamedTuple):
    geometry: Geometry | Strands
    to_world: Track
    surface: Surface
    location: Location
    name: str = ""


@dataclass(eq=False)
class Group:
    """The world, or an object. An object's `fault` matters only if the scene shows it."""

    parts: list[Part] = field(default_factory=list)
    fault: SceneError | None = None
    is_world: bool = False

    def refuse(self, error: SceneError) -> None:
        if self.is_world:
            raise error
        self.fault = self.fault or error


class Instance(NamedTuple):
    """`group` is None if the object is defined only later."""

    name: str
    group: Group | None
    to_world: Track
    location: Location


class Gatherer:
    """After the first `SEPARATE_SHAPES`, small meshes with the same surface are merged."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._reader = ShapeReader(library.sources)
        self._waiting: dict[tuple[Group, Surface, tuple[str, ...]], list[SmallMesh]] = {}
        self._waiting_count = 0
        self._waiting_bytes = 0
        self._count = 0

    def merges(self, parameters: dict[str, Parameter]) -> bool:
        """Whether a triangle mesh is one for `add_small`."""
        return self._count >= SEPARATE_SHAPES and batches.is_small(parameters)

    def add_small(self, group: Group, surface: Surface, mesh: SmallMesh) -> None:
        self._waiting.setdefault((group, surface, (*mesh.parameters,)), []).append(mesh)
        self._waiting_count += 1
        self._waiting_bytes += len(mesh.parameters["P"].text)
        if self._waiting_count >= _BATCH_SHAPES or self._waiting_bytes >= _BATCH_BYTES:
            self.finish()

    def add(self, group: Group, surface: Surface, shape: Definition, to_world: Track) -> None:
        try:
            with shape.reading() as parameters:
                is_displaced = surface.displacement is not None
                geometries = self._reader.read(shape.kind, parameters, is_displaced=is_displaced)
                surface = self.overridden(surface, shape, parameters)
                name = parameters.text("filename", "")
        except SceneError as error:
            group.refuse(error)
            return
        for each in geometries:
            self.append(group, Part(each, to_world, surface, shape.location, name))

    def finish(self) -> None:
        waiting = self._waiting
        self._waiting = {}
        self._waiting_count = 0
        self._waiting_bytes = 0
        for (group, surface, _), meshes in waiting.items():
            together = batches.merged(meshes) if len(meshes) > 1 else None
            for faces, to_world in together or ():
                self.append(group, Part(Triangles(faces), to_world, surface, meshes[0].location))
            for parameters, to_world, where in () if together else meshes:
                shape = Definition("trianglemesh", parameters, where, self._library.scope("srgb"))
                self.add(group, surface, shape, to_world)

    def append(self, group: Group, part: Part) -> None:
        self._count += 1
        check_object_count(self._count, part.location)
        group.parts.append(part)

    def overridden(self, surface: Surface, shape: Definition, parameters: Parameters) -> Surface:
        """In pbrt-v3, a shape's other parameters take the place of its material's."""
        if parameters.version > 3 or not parameters.unused():
            return surface
        material = surface.material
        if isinstance(material, Reference):
            material = self._library.find("material", *material, 0)
        given = dict(material.parameters)
        for name, each in parameters.unused().items():
            types = {each.type, given.get(name, each).type}
            if "float" not in types or types.isdisjoint(SPECTRUM_TYPES):
                given[name] = each
        parameters.ignore(*given)
        return surface._replace(material=replace(material, parameters=given, scope=shape.scope))
