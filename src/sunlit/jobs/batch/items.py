"""One file of a batch: where its results go, and the work of making them."""

import hashlib
import json
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sunlit.errors import SceneWarning
from sunlit.files.provenance import tracking
from sunlit.formats import load_animation, stem_of
from sunlit.jobs.batch.folders import MANIFEST, begin, sizes_of
from sunlit.jobs.batch.inputs import InputChecker, list_inputs, route
from sunlit.jobs.datasets.dataset import Dataset
from sunlit.jobs.datasets.draws import Draws
from sunlit.jobs.datasets.recipe import Recipe
from sunlit.jobs.datasets.shots import Subject, plan_shots
from sunlit.jobs.datasets.spaces import ball_around
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.checkpoints.looks import LOOK
from sunlit.rendering.prepared import PreparedScene
from sunlit.rendering.renderer import Renderer
from sunlit.scene.scene import Scene

_HASH_LENGTH = 20


@dataclass(frozen=True)
class Order:
    """What to make of each file. Unless it asks for views, that is the picture from its camera."""

    options: RenderOptions
    suffixes: tuple[str, ...]
    views: int | None
    elevation: float
    recipe: Recipe = field(default_factory=Recipe)

    def stamp(self) -> str:
        """Changes when the results would, so that a rerun makes them again."""
        order = replace(self, options=self.options.without_hardware())
        return _short_hash(repr((LOOK, order)), 16)


@dataclass(frozen=True)
class Loaded:
    """An input, with the record of the files that it was read from."""

    subject: Subject
    inputs: dict[str, Any]


def folder_for(source: Path, output: Path) -> Path:
    """Named after the file and, so that no two share it, after the path to it from `output`."""
    stem = re.sub(r"[^\w.-]+", "_", stem_of(source))[:48].lstrip(".")
    path = route(Path(os.path.realpath(source)), Path(os.path.realpath(output)))
    return output / f"{stem}-{_short_hash(path, _HASH_LENGTH)}"


def is_result(file: Path, output: Path) -> bool:
    """Whether it is in an item's folder, as are starting points that could pass for a model."""
    place = route(Path(os.path.realpath(file)), Path(os.path.realpath(output)))
    return bool(re.match(rf"[\w.-]*-[0-9a-f]{{{_HASH_LENGTH}}}/", place))


def finished_warnings(
    source: Path, order: Order, folder: Path, inputs: InputChecker
) -> list[str] | None:
    """The warnings that a finished item was made with, or `None` if it has to be made."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        is_finished = (
            manifest["stamp"] == order.stamp()
            and manifest["sizes"] == sizes_of(folder, manifest["sizes"])
            and inputs.are_unchanged(manifest["inputs"], source)
        )
        return [*manifest["warnings"]] if is_finished else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, re.error):
        return None


def prepare(source: Path, order: Order) -> Loaded:
    options = order.options
    drawn = None
    with tracking() as provenance:
        draws = Draws(source.name, provenance.note_file(source), options.overrides.get("seed") or 0)
        if order.recipe.environments:
            file, sky = draws.environment(order.recipe.environments, options.environment_rotation)
            options = replace(options, environment=sky)
            drawn = {"file": route(file, source.absolute().parent), "rotation": sky.rotation}
        scene = options.applied(_moment_of(source, order), source)
        prepared = PreparedScene(scene, options.textures)
    ball = ball_around(prepared.outline.whole, scene.objects)
    return Loaded(Subject(prepared, ball, draws, drawn), list_inputs(provenance, source))


def render_item(
    source: Path | Loaded, order: Order, folder: Path, beat: Callable[[], None]
) -> dict[str, Any]:
    """Save the results, and return the manifest. `beat` is called often while all is well."""
    options = order.options
    loaded = prepare(source, order) if isinstance(source, Path) else source
    shots = plan_shots(
        loaded.subject, order.recipe, order.views, order.elevation, options.overrides
    )
    dataset = Dataset(loaded.subject, shots, order.recipe, options, order.suffixes)
    renderer = Renderer(loaded.subject.scene, device=options.device, threads=options.threads)
    begin(folder, dataset.files())
    return dataset.make(renderer, folder, beat) | {"stamp": order.stamp(), "inputs": loaded.inputs}


def _moment_of(source: Path, order: Order) -> Scene:
    animation = load_animation(source, **order.options.reading)
    if animation.duration and order.recipe.time is None:
        cause = f"it is animated, for {animation.duration:.3g} s, and this is its start"
        warnings.warn(f"{source}: {cause}; --at chooses the moment", SceneWarning, 2)
    return animation.at(order.recipe.time or 0)


def _short_hash(text: str, length: int) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]
