"""The files that `sunlit render` writes."""

import dataclasses
import json
import warnings
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import click

from sunlit.cli.messages import say
from sunlit.errors import SceneError
from sunlit.files.atomic import remove_drafts, replacing
from sunlit.files.destinations import check_destination, check_not_inputs
from sunlit.formats import stem_of
from sunlit.images.writing import check_writable, is_linear, is_ours
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.result import Result, Stats


class Outputs:
    """Checks at once that all can be written. By default, pictures are named after the scene."""

    def __init__(
        self,
        scene: Path,
        pictures: list[Path],
        stats: Path | None,
        checkpoint: Path | None,
        options: RenderOptions,
    ) -> None:
        suffixes = [".png", ".exr"] if options.passes else [".png"]
        defaults = [Path(stem_of(scene) + each) for each in suffixes]
        self.pictures = [*dict.fromkeys(pictures)] or defaults
        self._is_default = not pictures
        self._stats = stats
        self._exposure = options.exposure
        self._all = [*self.pictures, *filter(None, [stats, checkpoint])]
        for path in self._all:
            (check_writable if path in self.pictures else check_destination)(path)
        if options.passes and not any(map(is_linear, self.pictures)):
            raise click.UsageError("--passes needs an output that ends in .exr")
        if len({path.resolve() for path in self._all}) < len(self._all):
            raise click.UsageError("one file is named for two outputs")

    def protect(self, inputs: Collection[Path]) -> None:
        """A default name often is that of a model's texture or photograph, even an unused one."""
        check_not_inputs(self._all, inputs)
        for path in self.pictures if self._is_default else ():
            if path.exists() and not is_ours(path):
                raise SceneError(
                    f"{path} exists, and Sunlit did not make it; name the output with -o"
                )

    def remove_drafts(self) -> None:
        """Clear away what a killed run left of these files."""
        for path in self._all:
            remove_drafts(path)

    def save(self, result: Result, *, is_final: bool) -> bool:
        """Write every file that can be written, and tell whether that was all of them."""
        write: Callable[[Path], None] = partial(result.save, exposure=self._exposure)
        writers = dict.fromkeys(self.pictures, write)
        if is_final and self._stats:
            writers[self._stats] = partial(_write_stats, result.stats)
        with warnings.catch_warnings(action=None if is_final else "ignore"):
            return all([_attempt(writer, path) for path, writer in writers.items()])  # noqa: C419


def _attempt(write: Callable[[Path], None], path: Path) -> bool:
    try:
        write(path)
    except (OSError, ValueError) as error:
        say(
            f"error: cannot write {path}: {error.strerror}"
            if isinstance(error, OSError)
            else f"error: {error}"
        )
        return False
    return True


def _write_stats(stats: Stats, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(dataclasses.asdict(stats), indent=2) + "\n")
