"""Refusing code that would go wrong if it paused, and ran again as `bookmarks` has it do.

Stores to buffers are not checked, since it is not known which tables share one.
"""

import functools

from sunlit.compiler import ir, types
from sunlit.compiler.bookmarks import Layout
from sunlit.compiler.liveness import Part
from sunlit.compiler.source import CompileError


class PauseRules:
    def __init__(self, layout: Layout, live: frozenset[Part]) -> None:
        self._layout = layout
        self._live = live
        self._takes_ticket = functools.cache(self._check_function)

    def check(self, rationed: ir.Function) -> None:
        """With all that runs for it."""
        self._takes_ticket(rationed)

    def _check_function(self, function: ir.Function) -> bool:
        if loops := self._own_loops(function):
            # So its bookmark is always the first, and has room.
            others = [each for each in function.body if each is not loops[0]]
            if len(loops) > 1 or self._layout.room(others):
                raise _error(function, "all that can pause in a rationed kernel is in its one loop")
        return self._follow(function, function.body, False)

    def _own_loops(self, function: ir.Function) -> list[ir.Loop]:
        """Those whose finished laps never run again."""
        statements = ir.walk(function.body) if function.is_rationed else ()
        loops = (x for x in statements if isinstance(x, ir.Loop) and x in self._live)
        return [*filter(self._layout.is_marked, loops)]

    def _follow(self, function: ir.Function, block: ir.Block, has_ticket: bool) -> bool:
        """Whether a ticket may have been taken by its end, in code that would run again."""
        for statement in (each for each in block if each in self._live):
            if has_ticket and self._layout.room([statement]):
                raise _error(function, "it may pause after take_ticket, and take another ticket")
            match statement:
                case ir.TakeTicket():
                    has_ticket = True
                case ir.Call(function=callee):
                    if self._own_loops(callee):
                        raise _error(callee, "a rationed kernel with a loop cannot run for another")
                    has_ticket |= self._takes_ticket(callee)
                case ir.If(then=then, otherwise=otherwise):
                    arms = [self._follow(function, each, has_ticket) for each in (then, otherwise)]
                    has_ticket = any(arms)
                case ir.Loop():
                    has_ticket = self._follow_loop(function, statement, has_ticket)
        return has_ticket

    def _follow_loop(self, function: ir.Function, loop: ir.Loop, has_ticket: bool) -> bool:
        is_marked = self._layout.is_marked(loop)
        if is_marked and _writes_outer_array(loop.body):
            raise _error(function, "a resumable loop cannot write to a local_array from outside it")
        has_ticket = self._follow(function, loop.body, has_ticket)
        if has_ticket and self._layout.room([loop]) and not (is_marked and function.is_rationed):
            raise _error(function, "its loop may pause after take_ticket, and take another ticket")
        return has_ticket


def _writes_outer_array(block: ir.Block) -> bool:
    own = {each.result for each in ir.walk(block) if isinstance(each, ir.Allocate)}

    def is_outer(operand: ir.Operand) -> bool:
        return isinstance(operand.type, types.ArrayOf) and operand not in own

    for statement in ir.walk(block):
        match statement:
            case ir.Store(buffer=buffer) if is_outer(buffer):
                return True
            case ir.Call(function=callee, operands=operands) if any(map(is_outer, operands)):
                if _writes_outer_array(callee.body):
                    return True
    return False


def _error(function: ir.Function, reason: str) -> CompileError:
    return CompileError(f"{function.name}: {reason}")
