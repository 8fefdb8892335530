"""The files of an animation: their names, which are done, and what must not be overwritten."""

import json
import re
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.files.atomic import remove_drafts
from sunlit.files.destinations import check_destination, check_not_inputs
from sunlit.files.provenance import file_digest
from sunlit.images import flow, video
from sunlit.images.writing import is_linear, is_ours
from sunlit.jobs.animation.keeping import Keeping
from sunlit.rendering.result import Result

RECORDS = ".sunlit"
"""The folder, beside the frames, that has their ledger and the samples of an unfinished one."""

_PLACEHOLDER = re.compile(r"(#+)(?!.*#)|%0?([0-9]?)d")
_DIGITS = 4


def is_numbered(path: Path) -> bool:
    return bool(_PLACEHOLDER.search(path.name))


def numbered(path: Path, frame: int) -> Path:
    """The number takes the place of `####` or `%04d`, or else follows the stem."""
    if not (found := _PLACEHOLDER.search(path.name)):
        return path.with_stem(f"{path.stem}_{frame:0{_DIGITS}}")
    digits = len(found[1]) if found[1] else int(found[2] or 1)
    return path.with_name(
        f"{path.name[: found.start()]}{frame:0{digits}}{path.name[found.end() :]}"
    )


class Ledger:
    """What made each frame in a folder. Lines are only added, so that runs can share it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / RECORDS / "frames.jsonl"
        self._entries: dict[str, tuple[str, str]] = {}
        with suppress(FileNotFoundError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A kill may have cut it short.
                    name, stamp, digest = json.loads(line)
                    self._entries[name] = stamp, digest

    def stamp_of(self, file: Path) -> str | None:
        """`None` if it is not the very file that was written."""
        stamp, digest = self._entries.get(file.name, (None, None))
        return stamp if stamp and digest == file_digest(file) else None

    def add(self, file: Path, stamp: str) -> None:
        with self._path.open("a") as lines:
            lines.write("\n" + json.dumps([file.name, stamp, file_digest(file)]))


class Targets:
    """A video is made from numbered PNGs: those among the `outputs`, or some in a folder beside it.

    An output with no ending is a folder. With `is_single`, one frame has the very name given.
    """

    def __init__(
        self, outputs: Sequence[Path], has_passes: bool, *, is_single: bool = False
    ) -> None:
        if not outputs:
            raise SceneError("name at least one output")
        self.videos = [each for each in dict.fromkeys(outputs) if video.is_video(each)]
        self.patterns: list[Path] = []
        for path in (each for each in dict.fromkeys(outputs) if each not in self.videos):
            suffixes = [".png", ".exr"] if has_passes else [".png"]
            is_folder = not path.suffix or path.is_dir()
            self.patterns += [path / f"####{each}" for each in suffixes] if is_folder else [path]
        if self.videos and not any(map(_is_png, self.patterns)):
            self.patterns.append(self.videos[0].with_suffix(".frames") / "####.png")
        self._is_single = is_single
        # An unknown ending is refused here.
        holders = [each.suffix.lower() == flow.SUFFIX or is_linear(each) for each in self.patterns]
        if self.videos:
            video.require()
        if has_passes and not any(holders):
            raise SceneError("passes need an output that ends in .exr")
        self._ledgers: dict[Path, Ledger] = {}

    def files(self, frame: int) -> list[Path]:
        return [self._file(each, frame) for each in self.patterns]

    def pictures(self, frames: range) -> list[Path]:
        """Those that videos are made from."""
        return [self._file(next(filter(_is_png, self.patterns)), each) for each in frames]

    def prepare(self, frames: range, inputs: Collection[Path]) -> None:
        """Make the folders, and find out now if something cannot be written, or must not be."""
        for folder in dict.fromkeys(each.parent for each in self.patterns):
            try:
                (folder / RECORDS).mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise SceneError(f"cannot write to {folder}: {error.strerror}") from None
            self._ledgers[folder] = Ledger(folder)
        first = [*self.files(frames[0]), *self.videos]
        if len({each.resolve() for each in first}) < len(first):
            raise SceneError("one file is named for two outputs")
        files = [each for frame in frames for each in self.files(frame)]
        existing = [each for each in files if each.exists()]
        for each in *first, *existing:
            check_destination(each)
        check_not_inputs([*existing, *self.videos], inputs)
        for file in existing:
            is_named = file in self.patterns
            if not (is_named or is_ours(file) or self._ledgers[file.parent].stamp_of(file)):
                raise SceneError(f"{file} exists, and Sunlit did not make it; name another output")
        remove_drafts(*files, *self.videos)

    def is_done(self, frame: int, stamp: str) -> bool:
        return all(self._ledgers[each.parent].stamp_of(each) == stamp for each in self.files(frame))

    def save(self, frame: int, stamp: str, result: Result, exposure: float) -> None:
        for file in self.files(frame):
            result.save(file, exposure=exposure)
            self._ledgers[file.parent].add(file, stamp)
        folder, prefix = self._scratch(frame)
        for leftover in folder.glob(f"{prefix}*"):
            leftover.unlink(missing_ok=True)

    def scratch(self, frame: int, stamp: str, seconds: float) -> Keeping:
        folder, prefix = self._scratch(frame)
        return Keeping(folder / f"{prefix}{stamp}.ckpt", seconds, is_scratch=True)

    def _scratch(self, frame: int) -> tuple[Path, str]:
        file = self.files(frame)[0]
        return file.parent / RECORDS, f"{zlib.crc32(bytes(Path(file.name))):08x}-"

    def _file(self, pattern: Path, frame: int) -> Path:
        return pattern if self._is_single and not is_numbered(pattern) else numbered(pattern, frame)


def _is_png(path: Path) -> bool:
    return path.suffix.lower() == ".png"
