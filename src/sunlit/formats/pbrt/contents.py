"""The statements that put things in the world, and that say what they are made of."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from sunlit.errors import SceneError
from sunlit.files.sources import Location
from sunlit.formats.limits import check_object_count
from sunlit.formats.pbrt.batches import SmallMesh
from sunlit.formats.pbrt.combing import Comb
from sunlit.formats.pbrt.definitions import Definition, Reference
from sunlit.formats.pbrt.library import Library
from sunlit.formats.pbrt.parameters import one_string, unsupported
from sunlit.formats.pbrt.parts import Gatherer, Group, Instance, Surface
from sunlit.formats.pbrt.scanner import Parameter, Scanner, named
from sunlit.formats.pbrt.state import GraphicsState
from sunlit.formats.pbrt.transforms import Shutter
from sunlit.formats.tracks import Track

Handler: TypeAlias = Callable[[Scanner, Location], object]

_TEXTURE_TYPES = {"float": "float", "spectrum": "spectrum", "color": "spectrum"}
_ALPHAS = {"alpha", "shadowalpha"}
_DISPLACEMENT = {"displacement", "edgelength"}


class Contents:
    def __init__(self, library: Library, state: GraphicsState) -> None:
        self.world = Group(is_world=True)
        self.objects: dict[str, Group] = {}
        self.instances: list[Instance] = []
        self.lights: list[Definition] = []
        self.camera_medium: Reference | None = None
        self.shutter = Shutter(0, 1, 0, 1)
        self._library = library
        self._state = state
        self._gatherer = Gatherer(library)
        self._comb = Comb(self._gatherer)
        self._last_track = state.placement, state.placement.start
        self._group = self.world
        self._alike: dict[object, Definition] = {}
        self._references: dict[tuple[str, str], Reference] = {}

    def handlers(self) -> dict[str, Handler]:
        return {
            "Shape": self._shape,
            "LightSource": self._light,
            "AreaLightSource": self._area_light,
            "Material": self._material,
            "MakeNamedMaterial": partial(self._make_named, "material"),
            "NamedMaterial": self._named_material,
            "Texture": self._texture,
            "ReverseOrientation": self._reverse_orientation,
            "ObjectBegin": self._object_begin,
            "ObjectEnd": self._object_end,
            "ObjectInstance": self._object_instance,
        }

    def medium_handlers(self) -> dict[str, Handler]:
        """These may come before the world too."""
        return {
            "MakeNamedMedium": partial(self._make_named, "medium"),
            "MediumInterface": self._media,
        }

    def finish(self) -> None:
        self._gatherer.finish()
        self._comb.finish()

    def _define(
        self,
        target: str,
        kind: str,
        parameters: dict[str, Parameter],
        where: Location,
        name: str = "",
    ) -> Definition:
        attributes = self._state.attributes
        scope = self._library.scope(attributes.color_space)
        inherited = attributes.defaults.get(target)
        to_world = self._state.placement.start
        return Definition(kind, parameters, where, scope, inherited, to_world, name)

    def _shape(self, scanner: Scanner, where: Location) -> None:
        kind = scanner.string()
        parameters = scanner.parameters()
        surface, defaults, _, _ = self._state.attributes
        try:
            to_world = self._track(where)
        except SceneError as error:
            self._group.refuse(error)
            return
        given = parameters | defaults["shape"] if "shape" in defaults else parameters
        if not _ALPHAS.isdisjoint(given):
            surface = surface._replace(alpha=self._set_aside(_ALPHAS, parameters, where))
        if kind == "plymesh" and "displacement" in given:
            displacement = self._set_aside(_DISPLACEMENT, parameters, where)
            surface = surface._replace(displacement=displacement)
        is_plain = kind == "trianglemesh" and "shape" not in defaults and to_world.ndim == 2
        if is_plain and self._gatherer.merges(parameters):
            self._gatherer.add_small(self._group, surface, SmallMesh(parameters, to_world, where))
        else:
            add = self._comb.add if kind == "curve" else self._gatherer.add
            add(self._group, surface, self._define("shape", kind, parameters, where), to_world)

    def _track(self, where: Location) -> Track:
        """Shapes that follow one another in one placement share it."""
        placement = self._state.placement
        if self._last_track[0] is not placement:
            self._last_track = placement, self.shutter.track(placement, where)
        return self._last_track[1]

    def _set_aside(
        self, names: set[str], parameters: dict[str, Parameter], where: Location
    ) -> Definition:
        """Takes out parameters that may name textures, which need not be defined yet."""
        own = {name: parameters.pop(name) for name in [*parameters] if name in names}
        return self._shared("shape", "", own, where)

    def _light(self, scanner: Scanner, where: Location) -> None:
        light = self._define("light", scanner.string(), scanner.parameters(), where)
        check_object_count(len(self.lights) + 1, where)
        self.lights.append(light)

    def _area_light(self, scanner: Scanner, where: Location) -> None:
        light = self._shared("light", scanner.string(), scanner.parameters(), where)
        surface = self._state.attributes.surface
        self._state.set_surface(surface._replace(light=light if light.kind else None))

    def _material(self, scanner: Scanner, where: Location) -> None:
        self._use_material(self._shared("material", scanner.string(), scanner.parameters(), where))

    def _use_material(self, material: Definition | Reference) -> None:
        self._state.set_surface(Surface(material, *self._state.attributes.surface[1:]))

    def _shared(
        self, target: str, kind: str, parameters: dict[str, Parameter], where: Location
    ) -> Definition:
        """Exporters repeat a material before each shape, and all those become one."""
        attributes = self._state.attributes
        wording = tuple([each[:3] for each in parameters.values()])
        # The definition holds on to what it inherits, so that this id stays its own.
        context = (
            id(attributes.defaults.get(target)),
            attributes.color_space,
            self._library.names.now,
        )
        key = target, kind, wording, context
        if key not in self._alike:
            self._alike[key] = self._define(target, kind, parameters, where)
        return self._alike[key]

    def _make_named(self, what: str, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        made = self._define(what, "", scanner.parameters(), where, name)
        kind = made.parameters.get("type") or (made.inherited or {}).get("type")
        if kind is None:
            raise where.error(f'the {what} {named(name)} has no "string type"')
        self._library.names.define(what, replace(made, kind=one_string(kind)))

    def _media(self, scanner: Scanner, where: Location) -> None:
        """A shape with one medium on both sides leaves a ray in whatever medium it was in."""
        inside = self._medium_named(scanner.string(), where)
        outside = self._medium_named(scanner.string(), where) if scanner.has_string() else inside
        media = None if inside == outside else (inside, outside)
        self._state.update(
            surface=self._state.attributes.surface._replace(media=media), outside=outside
        )

    def _medium_named(self, name: str, where: Location) -> Reference | None:
        return self._reference("medium", name, where) if name else None

    def _reference(self, what: str, name: str, where: Location) -> Reference:
        """One for each name, so that the shapes that use it can be merged."""
        return self._references.setdefault((what, name), Reference(name, where))

    def _named_material(self, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        found = self._library.names.find("material", name, self._library.names.now)
        self._use_material(found or self._reference("material", name, where))

    def _texture(self, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        if (form := scanner.string()) not in _TEXTURE_TYPES:
            raise unsupported(where, "type of texture", form, _TEXTURE_TYPES)
        texture = self._define("texture", scanner.string(), scanner.parameters(), where, name)
        self._library.names.define(f"{_TEXTURE_TYPES[form]} texture", texture)

    def _reverse_orientation(self, _: Scanner, __: Location) -> None:
        surface = self._state.attributes.surface
        self._state.set_surface(surface._replace(is_reversed=not surface.is_reversed))

    def _object_begin(self, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        if not self._group.is_world:
            raise where.error(f"the object {named(name)} begins within another")
        if name in self.objects and self._library.version > 3:
            raise where.error(f"the object {named(name)} is already defined")
        self._state.begin("Object", where)
        self._group = self.objects[name] = Group()

    def _object_end(self, _: Scanner, where: Location) -> None:
        if self._state.end("Object", where):
            self._group = self.world

    def _object_instance(self, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        if not self._group.is_world:
            raise where.error(
                f"the instance of {named(name)} is within an object; pbrt forbids that"
            )
        check_object_count(len(self.instances) + 1, where)
        to_world = self._track(where)
        self.instances.append(Instance(name, self.objects.get(name), to_world, where))
