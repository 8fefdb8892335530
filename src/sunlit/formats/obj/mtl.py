"""The statements of an MTL file, by material."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sunlit.files.sources import Location, quote, reading
from sunlit.formats.text.blocks import split_blocks
from sunlit.formats.text.words import Statements

MAX_FILE_BYTES = 64 << 20


class Statement(NamedTuple):
    text: str
    location: Location


@dataclass(frozen=True, eq=False)
class Definition:
    """One material's statements, by their keyword in lower case."""

    name: str
    statements: dict[str, Statement] = field(default_factory=dict)

    def __contains__(self, keyword: str) -> bool:
        return keyword in self.statements

    def color(self, keyword: str, default: float, high: float = 1) -> tuple[float, ...]:
        """Three numbers from 0 to `high`. One stands for all three."""
        if keyword not in self:
            return (default,) * 3
        text, location = self.statements[keyword]
        numbers = [as_number(word) for word in text.split() if word not in ("-halo", "xyz")]
        values = [min(max(number, 0), high) for number in numbers if number is not None]
        if not values or len(values) == 2 or None in numbers:
            location.warn(f"{quote(text)} is not one or three numbers, and is ignored")
            return (default,) * 3
        return tuple((values * 3)[:3])

    def number(self, keyword: str, default: float, high: float = 1) -> float:
        return self.color(keyword, default, high)[0]


def read_mtl(path: Path) -> list[Definition]:
    definitions: list[Definition] = []
    with reading(path, MAX_FILE_BYTES) as file:
        for block in split_blocks(file, Location(path, 1)):
            statements = Statements.of(block)
            lines = block.lines(statements.whole().starts)
            for line, (keyword, text) in zip(lines.tolist(), statements, strict=True):
                if keyword.lower() == "newmtl":
                    definitions.append(Definition(" ".join(text.split())))
                elif definitions and text:
                    statement = Statement(text, Location(path, line))
                    definitions[-1].statements[keyword.lower()] = statement
    return definitions


def as_number(word: str) -> float | None:
    """The finite number that a word spells, if it does."""
    try:
        number = float(word)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
