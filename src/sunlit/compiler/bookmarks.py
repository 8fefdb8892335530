"""Pausing a lane's work on OpenCL, so that no launch outlasts its budget.

A lane counts its work in the laps of `resumable` loops. Every so often such a loop leaves a
bookmark: the variables that it carries from lap to lap. If the budget is spent by then, all
functions return, up to the one that is `rationed`. The next launch runs that one again, from its
start. It does just what it did before, so it comes to the same loops, and each skips to its
bookmark. Nothing that a loop only reads is stored.

Bookmarks form a stack. A loop's new one takes the place of its last, and of those of the loops
within it. One that has ended keeps its last, so that it is not run again either.
"""

import functools
from collections.abc import Iterator

from sunlit.compiler import ir, types
from sunlit.compiler.language import Buffer, resources, struct, uint
from sunlit.compiler.liveness import Field, Part
from sunlit.compiler.origins import Origins, Word
from sunlit.compiler.source import CompileError

SPACING = 256
"""The work between two bookmarks of a loop. A lane overruns its budget by about this much."""

STRIDE = 32
"""From one word of a row to its next. So many rows lie side by side, for a GPU's stores to
coalesce: a single kernel leaves a bookmark at every bounce."""

_LABEL_WORDS = 3
_MOST_WORDS = 1024


@struct
class Pause:
    """Where a row was left. All are zero before the first launch, and after the last."""

    top: int  # The words in use.
    clock: uint


@resources
class Bookmarks:
    budget: int  # Of each row in this launch; at least 1.
    room: int  # The words of a row. A loop whose bookmark would not fit runs on without one.
    pauses: Buffer[Pause]
    words: Buffer[uint]


def words_for(rows: int, room: int) -> int:
    return (rows + -rows % STRIDE) * room


PRELUDE = f"""\
#ifdef __clang__
#define SELDOM(condition) __builtin_expect(!!(condition), 0)
#else
#define SELDOM(condition) (condition)
#endif
typedef struct {{
  __global uint *words; int room, top, cursor, is_paused; uint clock, deadline;
}} Meter;
// A loop is known by its number, and by the time at which it began.
INLINE __global uint *find_bookmark(Meter *meter, uint loop, int size) {{
  __global uint *label = meter->words + meter->cursor * {STRIDE};
  if (!SELDOM(meter->cursor < meter->top)) return 0;
  if (label[0] != loop || label[{STRIDE}] != meter->clock) return 0;
  meter->clock = label[{2 * STRIDE}];
  meter->cursor += size;
  return label + {_LABEL_WORDS * STRIDE};
}}
INLINE int is_spent(const Meter *meter) {{ return (int)(meter->clock - meter->deadline) >= 0; }}
INLINE __global uint *new_bookmark(Meter *meter, uint loop, int size, int base, uint began) {{
  __global uint *label = meter->words + base * {STRIDE};
  label[0] = loop;
  label[{STRIDE}] = began;
  label[{2 * STRIDE}] = meter->clock;
  meter->top = meter->cursor = base + size;
  meter->is_paused = is_spent(meter);
  return label + {_LABEL_WORDS * STRIDE};
}}
"""


class Layout:
    """Which loops of a program leave bookmarks, and what is in them."""

    def __init__(self, live: frozenset[Part]) -> None:
        self._live = live
        self._summaries: dict[ir.Function, Origins] = {}
        self.carried = functools.cache(self._carried)
        self.room_of = functools.cache(self._room_of)

    def is_marked(self, loop: ir.Loop) -> bool:
        """Flags leave some loops with no way to a second lap."""
        return loop.work > 0 and _may_repeat(loop.body)

    def words(self, type_: types.Type) -> Iterator[tuple[tuple[str, ...], types.Scalar]]:
        """The live scalars of a value, and the fields that lead to each."""
        if isinstance(type_, types.Scalar) and type_ != types.FLOAT8:
            yield (), type_
            return
        if not isinstance(type_, types.Struct):
            raise CompileError(f"a resumable loop cannot carry a {type_.name} from lap to lap")
        for name, field in type_.fields.items():
            if Field(type_, name) in self._live:
                yield from (((name, *rest), scalar) for rest, scalar in self.words(field))

    def size(self, loop: ir.Loop) -> int:
        return _LABEL_WORDS + len(self.carried(loop))

    def room(self, block: ir.Block) -> int:
        """The words that its bookmarks may take. If it is 0, the block cannot pause."""
        total = 0
        for statement in (each for each in block if each in self._live):
            match statement:
                case ir.Call(function=function):
                    total += self.room_of(function)
                case ir.If(then=then, otherwise=otherwise):
                    total += max(self.room(then), self.room(otherwise))
                case ir.Loop(body) if self.is_marked(statement):
                    total += self.size(statement) + self.room(body)
                case ir.Loop(body):  # Each of its laps may leave some. Most such loops have two.
                    total += self.room(body) * (2 if _may_repeat(body) else 1)
                case ir.Parallel(body=body):
                    total += self.room(body)
        return min(total, _MOST_WORDS)

    def _room_of(self, function: ir.Function) -> int:
        return self.room(function.body)

    def _carried(self, loop: ir.Loop) -> dict[Word, types.Scalar]:
        """What one lap may change for the next."""
        statements = [each for each in ir.walk(loop.body) if each in self._live]
        own = {getattr(each, "result", None) for each in statements}
        assigned = dict.fromkeys(x.variable for x in statements if isinstance(x, ir.Assign))
        words = {
            Word(variable, path): scalar
            for variable in assigned
            if variable not in own
            for path, scalar in self.words(variable.type)
        }
        origins = Origins(loop.body, self._summaries)
        return {word: scalar for word, scalar in words.items() if origins.changes(word)}


def _may_repeat(body: ir.Block) -> bool:
    ends_in_a_jump = bool(body) and isinstance(body[-1], ir.Break | ir.Return)
    return not ends_in_a_jump or any(isinstance(each, ir.Continue) for each in ir.escapes(body))
