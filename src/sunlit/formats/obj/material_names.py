"""Which `newmtl` a `usemtl` means, when a `#` in either may be in the name or start a comment."""

import re
from collections import Counter
from collections.abc import Collection

from sunlit.formats.text.names import readings, single_spaced, without_comment

# A word with a digit, one letter or a hex colour tells materials apart, and is no comment.
_LABEL = re.compile(r"[ #]*(?:[^ #]*[0-9]|(?:[^ #]|[a-f]{6})(?:[ #]|$))", re.IGNORECASE)


class MaterialNames:
    """The texts after `newmtl`. The reading that leaves the least to comments wins."""

    def __init__(self, defined: Collection[str]) -> None:
        # What alone tells two definitions apart, as in `Material # 1`, is no comment.
        short = {text: _name(text) for text in defined}
        counts = Counter(short.values())
        self._names = {
            text: name if counts[name] == 1 else single_spaced(text) for text, name in short.items()
        }
        self._by_name = {name: text for text, name in self._names.items()}
        self._by_start: dict[str, set[str]] = {}
        self._last_commented: dict[str, str] = {}
        for name in self._by_name:
            for reading in readings(name):
                start = reading.rstrip(" ")
                self._by_start.setdefault(start, set()).add(name)
                if not _LABEL.match(name, len(start)):
                    self._last_commented[start] = name

    def find(self, used: str) -> str | None:
        """The text of the definition, whose `name` this may shorten."""
        if used in self._names:
            return used
        name = _name(used)
        starts = [name, *(each.rstrip(" ") for each in reversed(readings(name)))]
        for start in starts:
            if start in self._by_name:
                return self._by_name[start]
        if name and len(longer := self._by_start.get(name, set())) == 1:
            return self._shorten(next(iter(longer)), name)
        for start in filter(None, starts):
            if _LABEL.match(name, len(start)):
                break
            if start in self._last_commented:
                return self._shorten(self._last_commented[start], start)
        return None

    def name(self, defined: str) -> str:
        """A definition's text less what has turned out to be a comment."""
        return self._names[defined]

    def _shorten(self, name: str, start: str) -> str:
        text = self._by_name[name]
        self._names[text] = start
        return text


def _name(text: str) -> str:
    return single_spaced(without_comment(text))
