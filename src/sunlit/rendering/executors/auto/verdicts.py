"""What has been found out about each driver, kept in the cache folder.

Only wrong samples condemn a driver for good. Anything else may be bad luck, and earns a rest that
grows with each repeat.
"""

import functools
import hashlib
import json
import math
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sunlit.compiler import cache
from sunlit.devices.drivers import Card
from sunlit.files.atomic import replacing

EVERY_JOB = "every job"
ALL_DRIVERS = Card("", "OpenCL", "", False, 0)
"""It is blamed if they cannot even be listed."""

_DAY = 24 * 3600
_FIRST_REST = 600
_LONGEST_REST = 7 * _DAY
_GROWTH = 4


@dataclass
class Rest:
    reason: str
    strikes: int
    until: float
    longest: float  # The longest render that it holds for, in the CPU's seconds.


@dataclass
class Verdict:
    has_agreed: bool = False
    has_won: bool = False  # Some race.
    wrong: str = ""
    silence: float = 0  # How long it has been waited for since it last answered, in all runs.
    rests: dict[str, Rest] = field(default_factory=dict)  # By kind of job.

    def objection(self, job: str = EVERY_JOB, seconds: float = 0) -> str | None:
        """Why it should not be tried for a job that would take the CPU so long."""
        if self.wrong:
            return f"it differs from the CPU: {self.wrong}"
        for rest in filter(None, map(self.rests.get, (EVERY_JOB, job))):
            if time.time() < rest.until and seconds <= rest.longest:
                minutes = math.ceil((rest.until - time.time()) / 60)
                return f"{rest.reason}; it is tried again in {minutes:,} min"
        return None

    def reason_to_rest(self, job: str) -> str | None:
        rest = self.rests[job]
        return rest.reason if time.time() < rest.until else None

    def rest(self, job: str, reason: str, longest: float = math.inf) -> None:
        """Strikes are forgiven a day after their rest has ended."""
        now = time.time()
        self.rests = {key: each for key, each in self.rests.items() if now < each.until + _DAY}
        strikes = self.rests[job].strikes if job in self.rests else 0
        seconds = min(_FIRST_REST * _GROWTH**strikes, _LONGEST_REST)
        self.rests[job] = Rest(reason, strikes + 1, now + seconds, longest)


class Verdicts:
    """A file for each card, driver and version of the kernels. A lost one only costs a trial."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache.directory() / "verdicts"
        self._unsaved: dict[Path, Verdict] = {}  # Where the folder is read-only.

    def of(self, card: Card) -> Verdict:
        return self._read(self._path(card))

    def of_hopefuls(self) -> list[Verdict]:
        """On all cards that have been met and are not ruled out. No driver need be asked."""
        paths = {*self.folder.glob(f"{_kernels_digest()}-*"), *self._unsaved}
        return [each for each in map(self._read, paths) if not each.objection()]

    @contextmanager
    def amending(self, card: Card) -> Iterator[Verdict]:
        path = self._path(card)
        verdict = self._read(path)
        yield verdict
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_text(json.dumps(asdict(verdict)), "utf-8")
        except OSError:
            self._unsaved[path] = verdict

    def forget(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _path(self, card: Card) -> Path:
        name = hashlib.sha256(f"{card.title}\0{card.driver}".encode()).hexdigest()[:16]
        return self.folder / f"{_kernels_digest()}-{name}.json"

    def _read(self, path: Path) -> Verdict:
        if path in self._unsaved:
            return self._unsaved[path]
        try:
            fields = json.loads(path.read_text("utf-8"))
            rests = {
                job: Rest(
                    str(x["reason"]), int(x["strikes"]), float(x["until"]), float(x["longest"])
                )
                for job, x in fields["rests"].items()
            }
            return Verdict(**fields | {"silence": float(fields["silence"]), "rests": rests})
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return Verdict()


@functools.cache
def _kernels_digest() -> str:
    root = Path(cache.__file__).parents[1]
    packages = (root / each for each in ("compiler", "kernels", "devices"))
    files = sorted(file for package in packages for file in package.rglob("[!.]*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
