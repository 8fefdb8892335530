"""Translating kernels, statement by statement, from Python's syntax tree to the IR."""

import ast
import typing
from collections.abc import Callable, Collection
from typing import Any

from sunlit.compiler import ir, language, types
from sunlit.compiler.expressions import Expressions, resolving
from sunlit.compiler.guests import Guest
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.source import Rejected, Source
from sunlit.compiler.types import BOOL, INT

_Scope = dict[str, Operand]


def translate_entry(entry: Callable[..., None], flags: Collection[language.Flag]) -> ir.Function:
    """The IR of a kernel that Python calls, and of all that it calls, with `flags` switched on."""
    function = translate(entry, flags)
    if function.returns or not all(
        isinstance(parameter.type, types.Resources) for parameter in function.parameters
    ):
        source = Source(entry)
        raise source.error(source.tree, "an entry point takes only resources, and returns None")
    if function.hidden:
        source = Source(entry)
        raise source.error(source.tree, f"it needs a {function.parameters[-1].type.name} to take")
    return function


def translate(function: language.Kernel, flags: Collection[language.Flag]) -> ir.Function:
    """The IR of any kernel."""
    return _Program(flags).translate(function)


class _Program:
    def __init__(self, flags: Collection[language.Flag]) -> None:
        self.flags = flags
        self._functions: dict[Callable[..., Any], ir.Function | None] = {}

    def translate(self, function: Callable[..., Any]) -> ir.Function:
        if function not in self._functions:
            self._functions[function] = None
            if isinstance(function, Guest):
                self._functions[function] = function.link(self.translate)
            else:
                self._functions[function] = _Translation(self, function).run()
        if (translated := self._functions[function]) is None:
            raise Rejected("kernels cannot be recursive")
        return translated


class _Translation:
    """The translation of one function. Statement methods tell whether control falls through."""

    def __init__(self, program: _Program, function: Callable[..., Any]) -> None:
        self._function = function
        self._source = Source(function)
        self._expressions = Expressions(program, function, self._source)
        self._value = self._expressions.value
        self._build = self._expressions.build
        self._returns: types.Type | None = None
        self._shared_by_lanes: Collection[Operand] = ()

    def run(self) -> ir.Function:
        tree = self._source.tree
        try:
            parameters = self._signature(tree)
        except Rejected as reason:
            raise self._source.error(tree, reason) from None
        if self._source.is_rationed:
            leading = [each.type.name for each in parameters[:2]]
            if leading != ["Bookmarks", "int"] or self._returns != types.BOOL:
                rule = "a rationed kernel takes Bookmarks and a row first, and returns bool"
                raise self._source.error(tree, rule)
        self._expressions.scope = {parameter.name: parameter for parameter in parameters}
        surroundings = self._expressions.surroundings
        surroundings.parameters = parameters
        if self._statements(tree.body):
            if self._returns:
                raise self._source.error(tree, "not every path returns a value")
            self._build.emit(ir.Return(None))
        source = self._source
        hidden = [*surroundings.hidden.values()]
        return ir.Function(
            tree.name, parameters + hidden, self._returns, self._build.block, source.is_serial,
            source.is_stage, len(hidden), source.is_rationed,
        )  # fmt: skip

    def _signature(self, tree: ast.FunctionDef) -> list[Variable]:
        arguments = tree.args
        extras = arguments.vararg, arguments.kwarg, arguments.kwonlyargs, arguments.posonlyargs
        if arguments.defaults or any(extras):
            raise Rejected("kernels take plain parameters, without defaults")
        hints = typing.get_type_hints(self._function)
        names = [argument.arg for argument in arguments.args]
        if missing := [name for name in [*names, "return"] if name not in hints]:
            raise Rejected(f"{missing[0]} needs a type annotation")
        if hints["return"] is not type(None):
            self._returns = resolving(types.resolve_value, hints["return"])
        return [Variable(resolving(types.resolve, hints[name]), name) for name in names]

    def _statements(self, nodes: list[ast.stmt]) -> bool:
        for node in nodes:
            try:
                if not self._statement(node):
                    return False
            except Rejected as reason:
                raise self._source.error(node, reason) from None
        return True

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Pass() | ast.Expr(value=ast.Constant(value=str())):
                pass
            case ast.Expr(value=ast.Call() as call):
                self._expressions.call(call)
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=sources)):
                if len(targets) != len(sources):
                    raise Rejected("the two sides differ in length")
                values = [self._build.copy(self._value(source)) for source in sources]
                for target, value in zip(targets, values, strict=True):
                    self._assign(target, value)
            case ast.Assign(targets=[target], value=source):
                self._assign(target, self._value(source))
            case ast.AugAssign():
                self._update(node)
            case ast.If():
                return self._if(node)
            case ast.While(orelse=[]):
                return self._while(node)
            case ast.For(target=ast.Name(id=name), iter=ast.Call(keywords=[]) as over, orelse=[]):
                self._for(name, over, node.body)
            case ast.Break() | ast.Continue():
                self._build.emit(ir.Break() if isinstance(node, ast.Break) else ir.Continue())
                return False
            case ast.Return(value=result):
                if (result is None) != (self._returns is None):
                    raise Rejected("this does not match the function's return type")
                self._build.emit(ir.Return(self._value(result, self._returns) if result else None))
                return False
            case _:
                raise Rejected("the kernel language has no such statement")
        return True

    def _assign(self, target: ast.expr, value: Operand) -> None:
        match target:
            case ast.Name(id=name):
                self._bind(name, value)
            case ast.Subscript():
                self._store(*self._expressions.element(target), value, target)
            case ast.Attribute():
                raise Rejected("structs are immutable; make a changed copy with replace()")
            case _:
                raise Rejected("only a name or a buffer's element can be assigned")

    def _bind(self, name: str, value: Operand) -> None:
        variable = self._expressions.scope.get(name)
        if variable is None:
            is_fixed = (
                isinstance(value, Constant)
                and value.type == BOOL
                and self._source.assigns_once(name)
            )
            self._expressions.scope[name] = value if is_fixed else self._build.copy(value, name)
        elif variable in self._shared_by_lanes:
            raise Rejected(f"{name} is shared by all iterations of the parallel loop")
        else:
            assert isinstance(variable, Variable)
            self._build.assign(variable, value)

    def _store(
        self, buffer: Operand, index: Operand, element: types.Type, value: Operand, node: ast.expr
    ) -> None:
        value = self._build.coerce(value, element)
        self._build.emit(ir.Store(buffer, index, value, self._source.site(node)))

    def _update(self, node: ast.AugAssign) -> None:
        def updated(old: Operand) -> Operand:
            return self._expressions.operate(node.op, old, self._value(node.value))

        if isinstance(node.target, ast.Subscript):  # Its index is evaluated only once.
            place = self._expressions.element(node.target)
            self._store(*place, updated(self._expressions.load(*place, node.target)), node.target)
        else:
            self._assign(node.target, updated(self._value(node.target)))

    def _scoped(self, body: Callable[[], bool]) -> tuple[ir.Block, _Scope | None]:
        """A nested block, with the names that it leaves assigned if control falls through it."""
        outer = self._expressions.scope
        inner = self._expressions.scope = dict(outer)
        with self._build.nested() as block:
            falls_through = body()
        self._expressions.scope = outer
        return block, inner if falls_through else None

    def _if(self, node: ast.If) -> bool:
        test = node.test
        match test:
            case ast.Call(func=callee, args=[inner], keywords=[]):
                test = inner if self._expressions.python_object(callee) is language.rarely else test
        condition = self._value(test, BOOL)
        if isinstance(condition, Constant):
            return self._statements(node.body if condition.value else node.orelse)
        then = self._scoped(lambda: self._statements(node.body))
        otherwise = self._scoped(lambda: self._statements(node.orelse))
        open_arms = [(block, scope) for block, scope in (then, otherwise) if scope is not None]
        # A name that every open arm assigns lives on, in a variable declared ahead of them.
        for name, first in open_arms[0][1].items() if open_arms else ():
            if name in self._expressions.scope or not types.is_value(first.type):
                continue
            if all(name in scope for _, scope in open_arms):
                merged = self._build.compute(first.type, "zero", name=name)
                self._expressions.scope[name] = merged
                for block, scope in open_arms:
                    with self._build.nested() as ending:
                        self._build.assign(merged, scope[name])
                    block += ending
        self._build.emit(ir.If(condition, then[0], otherwise[0], is_rare=test is not node.test))
        return bool(open_arms)

    def _while(self, node: ast.While) -> bool:
        def iteration() -> bool:
            self._break_unless(self._value(node.test, BOOL))
            return self._statements(node.body)

        body, _ = self._scoped(iteration)
        self._build.emit(ir.Loop(body, None, self._source.lap_work))
        return any(isinstance(jump, ir.Break) for jump in ir.escapes(body))

    def _break_unless(self, condition: Operand) -> None:
        if condition != Constant(BOOL, True):
            self._build.emit(ir.If(self._build.unary("not", condition), [ir.Break()], []))

    def _for(self, name: str, over: ast.Call, body: list[ast.stmt]) -> None:
        iterator = self._expressions.python_object(over.func)
        match [self._value(argument, INT) for argument in over.args]:
            case [count] if iterator is language.parallel:
                self._parallel(name, count, body)
            case [stop] if iterator is range:
                self._range(name, Constant(INT, 0), stop, 1, body)
            case [start, stop] if iterator is range:
                self._range(name, start, stop, 1, body)
            case [start, stop, Constant(value=step)] if iterator is range and step:
                self._range(name, start, stop, int(step), body)
            case _:
                raise Rejected("a for loop runs over parallel(), or range() with a constant step")

    def _range(
        self, name: str, start: Operand, stop: Operand, step: int, body: list[ast.stmt]
    ) -> None:
        counter = self._build.copy(start)
        limit = self._build.copy(stop)

        def iteration() -> bool:
            self._break_unless(self._build.binary("lt" if step > 0 else "gt", counter, limit))
            self._bind(name, counter)
            self._build.assign(counter, self._build.binary("add", counter, Constant(INT, step)))
            return self._statements(body)

        self._build.emit(ir.Loop(self._scoped(iteration)[0], counter, self._source.lap_work))

    def _parallel(self, name: str, count: Operand, body: list[ast.stmt]) -> None:
        index = Variable(INT, name)

        def iteration() -> bool:
            self._bind(name, index)
            return self._statements(body)

        outer = self._shared_by_lanes
        self._shared_by_lanes = set(self._expressions.scope.values())
        block, _ = self._scoped(iteration)
        self._shared_by_lanes = outer
        if any(ir.escapes(block)):
            raise Rejected("break, continue and return cannot leave a parallel loop's body")
        self._build.emit(ir.Parallel(index, count, block))
