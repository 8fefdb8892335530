"""Mutable values on the stack, which LLVM will move into registers.

Most words of a large struct only pass through a function. Leaving them out here is much quicker
than having LLVM find that out.
"""

from sunlit.compiler.llvm.assembly import Assembly, Register

Value = list[Register]
"""One register for each word. A buffer is a pointer and a length; resources are a pointer."""


class Stack:
    """The cells of one function."""

    def __init__(self, code: Assembly) -> None:
        self.code = code
        self.laps = 0
        """How many loops have begun. A load from before a loop may be stale within it."""
        self.sources: dict[Register, _Slot] = {}

    def cell(self, initial: Value) -> "Cell":
        return Cell([_Slot(self, word) for word in initial])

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

    def __init__(self, stack: Stack, initial: Register) -> None:
        self.initial = initial
        self.has_changed = False
        self._stack = stack
        self._pointer = stack.code.allocate(initial.type)
        self._fresh: dict[Register, int] = {}  # The loads since the last store, with their laps.
        stack.code.write(f"store {initial}, {self._pointer}")

    def load(self) -> Register:
        word = self._stack.code.load(self.initial.element, self.initial.lanes, self._pointer)
        self._stack.sources[word] = self
        self._fresh[word] = self._stack.laps
        return word

    def store(self, word: Register, mask: Register | None) -> None:
        if self._fresh.get(word) == self._stack.laps:
            return
        code = self._stack.code
        if mask:
            word = code.select(mask, word, self.load())
        code.write(f"store {code.broadcast(word, self.initial.lanes)}, {self._pointer}")
        self.has_changed = True
        self._fresh.clear()
