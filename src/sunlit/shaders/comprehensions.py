"""Translating comprehensions: a sum becomes a loop, and a list is written out."""

import ast
from collections.abc import Sequence

from sunlit.compiler.ir import Constant
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, INT
from sunlit.shaders.branches import TOTAL
from sunlit.shaders.iterations import iteration_of
from sunlit.shaders.loops import Loops
from sunlit.shaders.operators import operate
from sunlit.shaders.values import Value, lifted

_MAX_UNROLLED = 64


class Comprehensions(Loops):
    def comprehension(self, node: ast.GeneratorExp | ast.ListComp, total: bool) -> Value:
        outer = self.scope
        if any(isinstance(x, ast.NamedExpr) and x.target.id in outer for x in ast.walk(node)):
            raise Rejected("a comprehension cannot change a name outside it; use a loop")
        self.scope = outer | {TOTAL: lifted(0)}
        if total:
            self._add_up(node, node.generators)
            result = self.scope[TOTAL]
        else:
            result = tuple(self._unrolled(node.elt, node.generators))
        self.scope = outer
        return result

    def _add_up(
        self, node: ast.GeneratorExp | ast.ListComp, clauses: Sequence[ast.comprehension]
    ) -> bool:
        def passing(tests: Sequence[ast.expr]) -> bool:
            if not tests:
                return self._add_up(node, clauses[1:])
            return self.branch(self.truth(tests[0]), lambda: passing(tests[1:]))

        if clauses:
            self.for_loop(node, clauses[0].target, clauses[0].iter, lambda: passing(clauses[0].ifs))
        else:
            term = self.value(node.elt)
            self.scope[TOTAL] = operate(self.build, ast.Add(), self.scope[TOTAL], term)
        return True

    def _unrolled(self, element: ast.expr, clauses: Sequence[ast.comprehension]) -> list[Value]:
        if not clauses:
            return [self.value(element)]
        iteration = iteration_of(self.build, self.value, clauses[0].iter)
        count = iteration.count
        items: list[Value] = []
        for index in range(int(count.value) if isinstance(count, Constant) else _MAX_UNROLLED + 1):
            self.assign(clauses[0].target, iteration.element(Constant(INT, index)))
            tests = [*map(self.truth, clauses[0].ifs)]
            if all(each == Constant(BOOL, True) for each in tests):
                items += self._unrolled(element, clauses[1:])
            is_fixed = all(isinstance(each, Constant) for each in (count, *tests))
            if not is_fixed or max(index + 1, len(items)) > _MAX_UNROLLED:
                raise Rejected(f"a list needs a fixed length, up to {_MAX_UNROLLED}; use a loop")
        return items
