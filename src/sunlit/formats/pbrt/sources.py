"""The files of one scene: finding them, and unpacking those that are gzipped."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from sunlit.files.sources import Location, UnreadableFileError, blaming, reading
from sunlit.formats.assets import AssetResolver, not_found
from sunlit.formats.limits import GZIP_START, Includes, Inflater
from sunlit.formats.pbrt.scanner import Scanner
from sunlit.formats.ptex.files import PtexFile
from sunlit.formats.ptex.sheets import Sheet, sheet_of
from sunlit.formats.text.blocks import MAX_FILE_BYTES


class Sources:
    def __init__(self, scene: Path) -> None:
        self._folder = scene.parent.resolve()
        self._assets = AssetResolver(scene)
        self._includes = Includes(scene)
        self._inflater = Inflater()
        self._found: dict[tuple[str, Collection[str], Path], Path] = {}
        self._sheets: dict[Path, Sheet] = {}

    def find(self, reference: str, suffixes: Collection[str], where: Location) -> Path:
        """From the scene's folder, as in pbrt; or else from that of the file that names it."""
        key = reference, tuple(suffixes), where.path
        if key not in self._found:
            if reference.lower().endswith(tuple(f"{each}.gz" for each in suffixes)):
                suffixes = (".gz",)
            found = self._assets.find_for_scene(
                reference, suffixes, where, self._folder, where.path.parent.resolve()
            )
            if found is None:
                raise where.error(f"the file {not_found(reference)}")
            self._found[key] = found
        return self._found[key]

    def contents(self, path: Path, where: Location | None = None) -> bytes:
        """Unpacked. `where` is the statement that names the file."""
        try:
            with reading(path, MAX_FILE_BYTES) as file:
                is_packed = file.read(len(GZIP_START)) == GZIP_START
                file.seek(0)
                with blaming(f"{where}: {path.name}" if where else path):
                    return self._inflater.inflate(file) if is_packed else file.read()
        except UnreadableFileError as error:
            if where is None:
                raise
            raise where.error(str(error)) from None

    def ptex(self, path: Path, where: Location) -> Sheet:
        """Of a Ptex file."""
        if path not in self._sheets:
            contents = self.contents(path, where)
            with blaming(f"{where}: {path.name}"):
                self._sheets[path] = sheet_of(PtexFile(contents, self._inflater))
        return self._sheets[path]

    def scan(self, path: Path) -> Scanner:
        return _scanner(self.contents(path), path)

    @contextmanager
    def including(self, reference: str, where: Location) -> Iterator[Scanner]:
        path = self.find(reference, (".pbrt",), where)
        text = self.contents(path, where)
        with self._includes.entering(path, len(text), where):
            yield _scanner(text, path)


def _scanner(text: bytes, path: Path) -> Scanner:
    if (zero := text.find(b"\0")) >= 0:
        where = Location(path, 1 + text.count(b"\n", 0, zero))
        raise where.error("found a zero byte; the file is damaged, or is not ASCII or UTF-8 text")
    return Scanner(text, path)
