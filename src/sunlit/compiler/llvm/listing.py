"""The lines of one function, less those that nothing needs.

Most words of a large struct go unused. Leaving them out here is much quicker than having LLVM find
that out, and it tells which arguments a caller need not pass.
"""

import re
from collections import defaultdict

_REGISTER = re.compile(r"%v\d+")
_ALWAYS = ""


Section = list[tuple[str, str]]
"""Lines, each with its purpose: the register that it defines or stores to."""


class Listing:
    def __init__(self) -> None:
        self.prologue: Section = []
        self._sections = [self.prologue, []]

    def add(self, text: str, purpose: str = _ALWAYS, section: Section | None = None) -> None:
        """With a `purpose`, the line is kept only if another that is kept names that register."""
        (self._sections[-1] if section is None else section).append((text, purpose))

    def leave_gap(self) -> Section:
        """A section at this place, to be added to later."""
        self._sections += [[], []]
        return self._sections[-2]

    def pruned(self) -> tuple[str, set[str]]:
        """The text, and the registers that it names."""
        lines = [line for section in self._sections for line in section]
        serving = defaultdict[str, list[str]](list)
        for text, purpose in lines:
            serving[purpose].append(text)
        needed = set[str]()
        found = {_ALWAYS}
        while found:
            needed |= found
            texts = [text for name in found for text in serving.get(name, ())]
            found = set(_REGISTER.findall(" ".join(texts))) - needed
        return "\n".join([text for text, purpose in lines if purpose in needed]), needed
