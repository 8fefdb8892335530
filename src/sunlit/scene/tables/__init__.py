"""Measured constants, with their sources. `python -m tools.tables` remakes derived ones."""

import csv
from importlib import resources

FOLDER = resources.files(__name__)


def rows_of(name: str) -> list[list[str]]:
    """A CSV file, less its comments."""
    lines = (FOLDER / name).read_text("utf-8").splitlines()
    return [*csv.reader(line for line in lines if not line.startswith("#"))]
