"""Carrying out a file's statements, in order."""

import difflib
from functools import partial

from sunlit.errors import SceneError
from sunlit.files.sources import Location
from sunlit.formats.pbrt import settings, transforms
from sunlit.formats.pbrt.contents import Contents, Handler
from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.library import Library
from sunlit.formats.pbrt.parameters import unsupported
from sunlit.formats.pbrt.parts import Surface
from sunlit.formats.pbrt.scanner import Scanner, named
from sunlit.formats.pbrt.settings import Header, Settings
from sunlit.formats.pbrt.state import TARGETS, Attributes, GraphicsState
from sunlit.formats.pbrt.transforms import Placement
from sunlit.scene.spectra import COLOR_SPACES


class Interpreter:
    """Has the statements on files, on the state and on the settings. `contents` has the rest."""

    def __init__(self, library: Library, start: Location) -> None:
        plain = Surface(Definition("diffuse", {}, start, library.scope("srgb")))
        self._state = GraphicsState(Attributes(plain, {}), library.names)
        self.contents = Contents(library, self._state)
        self._library = library
        self._header = Header()
        self._settings: Settings | None = None
        self._systems: dict[str, Placement] = {}
        self._scanners: list[Scanner] = []
        self._handlers = self._common_handlers() | self._header_handlers()

    def run(self, scanner: Scanner) -> None:
        self._scanners.append(scanner)
        for keyword, where in scanner.keywords():
            if keyword not in self._handlers:
                raise self._misplaced(keyword, where)
            self._handlers[keyword](scanner, where)
        self._scanners.pop()

    def finish(self, end: Location) -> Settings:
        if self._settings is None:
            raise end.error("the file has no WorldBegin; it may be only a part of a scene")
        self._check_closed(0)
        if self._library.version < 4 and self._handlers:
            end.warn("the scene has no WorldEnd; the file may be cut short")
        self.contents.finish()
        return self._settings

    def _common_handlers(self) -> dict[str, Handler]:
        state = self._state
        return {
            **{keyword: partial(self._transform, keyword) for keyword in transforms.READERS},
            "ActiveTransform": self._active_transform,
            "CoordinateSystem": self._coordinate_system,
            "CoordSysTransform": self._use_coordinate_system,
            "AttributeBegin": lambda _, where: state.begin("Attribute", where),
            "AttributeEnd": lambda _, where: state.end("Attribute", where),
            "TransformBegin": lambda _, where: state.begin(self._transform_block(), where),
            "TransformEnd": lambda _, where: state.end(self._transform_block(), where),
            "Attribute": self._attribute,
            "ColorSpace": self._color_space,
            "Include": self._include,
            **self.contents.medium_handlers(),
            "Option": self._option,
        }

    def _header_handlers(self) -> dict[str, Handler]:
        return {
            **{keyword: partial(self._setting, keyword) for keyword in settings.KEYWORDS},
            "TransformTimes": self._transform_times,
            "WorldBegin": self._world_begin,
        }

    def _world_handlers(self) -> dict[str, Handler]:
        return self.contents.handlers() | {"Import": self._import, "WorldEnd": self._world_end}

    def _misplaced(self, keyword: str, where: Location) -> SceneError:
        known = self._common_handlers() | self._header_handlers() | self._world_handlers()
        if keyword not in known:
            near = difflib.get_close_matches(keyword[:40], known, 1)
            hint = f"; did you mean {near[0]}?" if near else ""
            return where.error(f"unknown statement {named(keyword)}{hint}")
        if not self._handlers:
            return where.error(f"{keyword} follows WorldEnd, and only one world is supported")
        side = "before" if self._settings else "after"
        return where.error(f"{keyword} must come {side} WorldBegin")

    def _transform(self, keyword: str, scanner: Scanner, where: Location) -> None:
        matrix = transforms.READERS[keyword](scanner, where)
        self._state.placement = self._state.placement.then(keyword, matrix)

    def _transform_block(self) -> str:
        """In pbrt-v4, TransformBegin is only an old name for AttributeBegin."""
        return "Attribute" if self._library.version > 3 else "Transform"

    def _active_transform(self, scanner: Scanner, where: Location) -> None:
        moment = scanner.value()
        if moment not in transforms.MOMENTS:
            raise unsupported(where, "ActiveTransform", moment, transforms.MOMENTS)
        self._state.placement = self._state.placement._replace(active=moment)

    def _transform_times(self, scanner: Scanner, where: Location) -> None:
        start, end = self._header.transform_times = scanner.numbers(2)
        if end < start:
            raise where.error("TransformTimes must not end before it starts")

    def _coordinate_system(self, scanner: Scanner, _: Location) -> None:
        self._systems[scanner.string()] = self._state.placement

    def _use_coordinate_system(self, scanner: Scanner, where: Location) -> None:
        if (name := scanner.string()) in self._systems:
            self._state.placement = self._systems[name]._replace(
                active=self._state.placement.active
            )
        else:
            where.warn(f"no coordinate system is named {named(name)}, so the transform stays")

    def _attribute(self, scanner: Scanner, where: Location) -> None:
        if (target := scanner.string()) not in TARGETS:
            raise unsupported(where, "Attribute", target, TARGETS)
        defaults = self._state.attributes.defaults
        extended = defaults.get(target, {}) | scanner.parameters()
        self._state.update(defaults=defaults | {target: extended})

    def _color_space(self, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        if name.lower() not in COLOR_SPACES:
            raise unsupported(where, "colour space", name, COLOR_SPACES)
        self._state.update(color_space=name.lower())

    def _option(self, scanner: Scanner, where: Location) -> None:
        name = scanner.string()
        value = scanner.value()
        self._header.set_option(name, value, where)

    def _include(self, scanner: Scanner, where: Location) -> None:
        with self._library.sources.including(scanner.string(), where) as included:
            self.run(included)

    def _import(self, scanner: Scanner, where: Location) -> None:
        """Its names stay defined, but its changes to the state are undone."""
        self._state.begin("Import", where)
        depth = len(self._state.blocks)
        self._include(scanner, where)
        self._check_closed(depth)
        del self._state.blocks[depth:]
        self._state.end("Import", where)

    def _check_closed(self, depth: int) -> None:
        for block in self._state.blocks[depth:][-1:]:
            cause = f"this {block.kind}Begin is never closed; the file may be cut short"
            if self._library.version > 3:
                raise block.location.error(cause)
            block.location.warn(cause)

    def _setting(self, keyword: str, scanner: Scanner, where: Location) -> None:
        scope = self._library.scope(self._state.attributes.color_space)
        definition = Definition(scanner.string(), scanner.parameters(), where, scope)
        self._header.statements[keyword] = definition
        if keyword == "Camera":
            self._header.world_to_camera = self._state.placement
            self._systems["camera"] = self._state.placement.inverse(where)
            self.contents.camera_medium = self._state.attributes.outside

    def _world_begin(self, _: Scanner, where: Location) -> None:
        """pbrt-v3 renders nothing without WorldEnd, and pbrt-v4 does not know the word."""
        self._library.version = self._header.version() or (
            3 if any(each.has_keyword(b"WorldEnd") for each in self._scanners) else 4
        )
        self._settings = self._header.read(self._library.scope("srgb"), where)
        self.contents.shutter = self._settings.shutter
        self._systems["world"] = self._state.placement = Placement.identity()
        self._handlers = self._common_handlers() | self._world_handlers()

    def _world_end(self, _: Scanner, __: Location) -> None:
        if self._library.version < 4:  # It makes its camera only now.
            self.contents.camera_medium = self._state.attributes.outside
        self._handlers = {}
