"""Mutable values on the stack, which LLVM will move into registers.

Most words of a large struct only pass through a function, and those never reach the stack.
"""

from sunlit.compiler.llvm.assembly import Assembly, Register
from sunlit.compiler.llvm.listing import Section

Value = list[Register]
"""One register for each word. A buffer is a pointer and a length; resources are a pointer."""


class Stack:
    """The cells of one function."""

    def __init__(self, code: Assembly) -> None:
        self.code = code
        self.laps = 0
        """How many loops have begun. A load from before a loop may be stale within it."""
        self.depth = 0
        """How many of them have not ended."""
        self.sources: dict[Register, _Slot] = {}

    def cell(self, initial: Value) -> "Cell":
        birthplace = self.code.listing.leave_gap()
        return Cell([_Slot(self, word, birthplace) for word in initial])

    def origin_of(self, word: Register) -> Register:
        """What a word is a mere copy of. Ask once the whole function is printed."""
        while word in self.sources and not self.sources[word].has_changed:
            word = self.sources[word].initial
        return word


class Cell:
    def __init__(self, slots: list["_Slot"]) -> None:
        self._slots = slots

    def get(self, part: slice = slice(None)) -> Value:
        return [slot.load() for slot in self._slots[part]]

    def set(self, value: Value, mask: Register | None = None) -> None:
        for slot, word in zip(self._slots, value, strict=True):
            slot.store(word, mask)


class _Slot:
    """One word of a cell."""

    def __init__(self, stack: Stack, initial: Register, birthplace: Section) -> None:
        self.initial = initial
        self.has_changed = False
        self._stack = stack
        self._birthplace = birthplace
        self._depth = stack.depth
        self._pointer: Register | None = None
        self._fresh: dict[Register, int] = {}  # The loads since the last store, with their laps.

    def load(self) -> Register:
        if self._is_pristine():
            return self.initial
        word = self._stack.code.load(self.initial.element, self.initial.lanes, self._address())
        self._stack.sources[word] = self
        self._fresh[word] = self._stack.laps
        return word

    def store(self, word: Register, mask: Register | None) -> None:
        code = self._stack.code
        word = code.broadcast(word, self.initial.lanes)
        if word == self.initial and self._is_pristine():
            return
        if self._fresh.get(word) == self._stack.laps:
            return
        if mask:
            word = code.select(mask, word, self.load())
        pointer = self._address()
        code.listing.add(f"store {word}, {pointer}", pointer.name)
        self.has_changed = True
        self._fresh.clear()

    def _is_pristine(self) -> bool:
        """In a loop, a store that is not yet printed may have run in an earlier lap."""
        return not self.has_changed and self._stack.depth == self._depth

    def _address(self) -> Register:
        if self._pointer is None:
            code = self._stack.code
            pointer = self._pointer = code.allocate(self.initial.type)
            code.listing.add(f"store {self.initial}, {pointer}", pointer.name, self._birthplace)
        return self._pointer
