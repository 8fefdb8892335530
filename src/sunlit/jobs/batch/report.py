"""A batch's report: a line of JSON for each attempt, of which an item's last one counts."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any


class Report:
    def __init__(self, path: Path) -> None:
        self._file = path.open("ab+")
        self._file.seek(0)
        self._latest: dict[str, tuple[str, list[str]]] = {}
        for text in self._file:
            if not text.endswith(b"\n"):  # A killed run wrote only part of it.
                self._file.truncate(self._file.tell() - len(text))
                break
            with suppress(ValueError, LookupError, TypeError):
                line = json.loads(text)
                self._latest[line["output"]] = line["status"], line["warnings"]

    def add(self, line: dict[str, Any]) -> None:
        """A skipped item gets a line only if the report does not yet say that it is done."""
        if line["status"] == "skipped":
            if self._latest.get(line["output"]) == ("done", line["warnings"]):
                return
            line = line | {"status": "done"}
        self._file.write(json.dumps(line).encode() + b"\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()
