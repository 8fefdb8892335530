"""Which `newmtl` a `usemtl` means, when a `#` in either may be in the name or start a comment."""

from collections import Counter
from collections.abc import Collection

from sunlit.formats.text.names import readings, single_spaced, without_comment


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
        for name in self._by_name:
            for start in readings(name):
                self._by_start.setdefault(start.rstrip(" "), set()).add(name)

    def find(self, used: str) -> str | None:
        """The text of the definition, whose `name` this may shorten."""
        if used in self._names:
            return used
        name = _name(used)
        for reading in name, *reversed(readings(name)):
            start = reading.rstrip(" ")
            if start in self._by_name:
                return self._by_name[start]
        if name and len(longer := self._by_start.get(name, set())) == 1:
            text = self._by_name[next(iter(longer))]
            self._names[text] = name
            return text
        return None

    def name(self, defined: str) -> str:
        """A definition's text less what has turned out to be a comment."""
        return self._names[defined]


def _name(text: str) -> str:
    return single_spaced(without_comment(text))
