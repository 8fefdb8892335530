"""A pbrt file as a scene."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sunlit.collector import collector_paused
from sunlit.files.sources import Location, blaming
from sunlit.formats.environments import combined
from sunlit.formats.pbrt.contents import Contents
from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.library import Library
from sunlit.formats.pbrt.lights import read_light
from sunlit.formats.pbrt.media import Media
from sunlit.formats.pbrt.settings import Settings
from sunlit.formats.pbrt.sources import Sources
from sunlit.formats.pbrt.statements import Interpreter
from sunlit.formats.pbrt.world import build_shapes
from sunlit.scene.lights import Environment, Light
from sunlit.scene.scene import Scene


@collector_paused()
@np.errstate(all="ignore")  # What overflows is refused by the scene's own checks.
def read_pbrt(path: Path) -> Scene:
    """Read a scene of pbrt-v4 or pbrt-v3, which may be gzipped."""
    library = Library(Sources(path))
    settings, contents = _interpret(path, library)
    lights = [_light(each, settings.gain) for each in contents.lights]
    media = Media(library, settings)
    shapes = build_shapes(contents, library, settings, media)
    medium = media.named(contents.camera_medium)
    skies = [each for each in contents.lights if each.kind == "infinite"]
    with blaming(skies[-1].location if skies else path):
        environment = combined([each for each in lights if isinstance(each, Environment)])
    with blaming(path):
        return replace(
            settings.scene,
            objects=shapes,
            lights=[each for each in lights if isinstance(each, Light)],
            environment=environment,
            medium=medium,
        )


def _interpret(path: Path, library: Library) -> tuple[Settings, Contents]:
    """The file's text is let go on return."""
    interpreter = Interpreter(library, Location(path, 1))
    scanner = library.sources.scan(path)
    interpreter.run(scanner)
    return interpreter.finish(scanner.location()), interpreter.contents


def _light(definition: Definition, gain: NDArray[np.float64]) -> Light | Environment:
    with definition.reading() as parameters:
        return read_light(definition.kind, parameters, definition.to_world, gain)
