"""The `$name` parameters of a scene, from the command line and from `<default>`."""

import re
from collections.abc import Mapping

from sunlit.files.sources import Location, quote

MAX_PARAMETERS = 10_000
MAX_NAME_CHARS = 256
MAX_SUBSTITUTED_CHARS = 64 << 20

_DOLLAR = re.compile(r"\\?\$")


class Parameters:
    """The first value of a name holds, so one from the command line beats every default."""

    def __init__(self, defines: Mapping[str, str]) -> None:
        self.unused = set(defines)
        self._values = dict(defines)
        self._lengths = set(map(len, defines))
        self._substituted = 0

    def add_default(self, name: str, value: str, where: Location) -> None:
        if not 0 < len(name) <= MAX_NAME_CHARS:
            raise where.error(f"the name of a <default> must have 1 to {MAX_NAME_CHARS} characters")
        self._values.setdefault(name, value)
        self._lengths.add(len(name))
        if len(self._values) > MAX_PARAMETERS:
            raise where.error(f"<default> passes the limit of {MAX_PARAMETERS:,} parameters")

    def substitute(self, text: str, where: Location) -> str:
        """The longest name that fits is taken, even if letters follow. `\\$` is a dollar sign."""
        pieces = []
        done = 0
        while dollar := _DOLLAR.search(text, done):
            pieces.append(text[done : dollar.start()])
            name = self._name_at(text, dollar.end(), where) if dollar[0] == "$" else ""
            pieces.append(self._values[name] if name else "$")
            done = dollar.end() + len(name)
            self.unused.discard(name)
            self._substituted += len(pieces[-1]) + len(self._lengths)
            if self._substituted > MAX_SUBSTITUTED_CHARS:
                limit = f"{MAX_SUBSTITUTED_CHARS:,} characters"
                raise where.error(f"the values of parameters pass the limit of {limit} in all")
        return "".join([*pieces, text[done:]])

    def _name_at(self, text: str, start: int, where: Location) -> str:
        for length in sorted(self._lengths, reverse=True):
            if (name := text[start : start + length]) in self._values:
                return name
        name = re.split(r"\W", text[start : start + MAX_NAME_CHARS])[0]
        raise where.error(
            f"the parameter {quote('$' + name)} has no value; give it a <default> before this "
            f"line, or pass -D {name}=VALUE"
        )
