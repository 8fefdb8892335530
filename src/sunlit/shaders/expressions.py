"""Translating a shader's expressions."""

import ast
import builtins
import difflib
import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any

import sunlit.shading as shading
from sunlit.compiler import ir, types
from sunlit.compiler.ir import Constant
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, INT, Struct
from sunlit.errors import ShaderError
from sunlit.shaders import calls, operators, sequences
from sunlit.shaders.source import Source
from sunlit.shaders.unit import LOBES, Emitter, Unit, identifier
from sunlit.shaders.values import (
    Table,
    Value,
    common_type,
    is_operand,
    is_vector,
    lifted,
    name_of,
    plain,
    type_of,
)
from sunlit.shading.points import VIEWED, Point

_SWIZZLES = "xyzw", "rgba", "uv"
_MISSING = {
    ast.Lambda: "a shader has no lambdas; define a helper outside it",
    ast.Dict: "a shader cannot make a dict",
    ast.JoinedStr: "a shader cannot make text",
    ast.Slice: "a slice goes alone in its brackets; for a column, use table.T[i]",
}
# From other shading languages. The nearest spelling would mislead.
_KNOWN_AS = {"mod": "the operator %", "lerp": "mix", "inversesqrt": "1 / sqrt"}


class UndefinedName(ShaderError):  # noqa: N818
    """It may yet be defined, further down the file."""


class Expressions:
    """`scope` holds the names that are certainly assigned."""

    def __init__(self, unit: Unit, source: Source) -> None:
        self.build = Emitter(unit, source)
        self.scope: dict[str, Value] = {}
        self.source = source
        code = source.function.__code__
        self._locals = code.co_varnames + code.co_cellvars

    def value(self, node: ast.expr) -> Value:
        outer = self.build.node
        self.build.node = node
        try:
            return self._evaluate(node)
        except Rejected as reason:
            raise self.source.error(node, reason) from None
        finally:
            self.build.node = outer

    def truth(self, node: ast.expr) -> ir.Operand:
        if isinstance(node, ast.BoolOp):
            return self.build.truth(self._logical(node.op, node.values, self.truth))
        return self.build.truth(self.value(node))

    def comprehension(self, node: ast.GeneratorExp | ast.ListComp, total: bool) -> Value:
        """Its elements, or their `total`."""
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(id=name):
                self.scope[name] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                items = sequences.elements_of(self.build, value)
                if len(items) != len(targets):
                    raise Rejected(f"cannot unpack {len(items)} values into {len(targets)} names")
                for each, item in zip(targets, items, strict=True):
                    self.assign(each, item)
            case ast.Attribute() | ast.Subscript():
                raise Rejected(
                    "values cannot be changed in place; make a new one, or use replace()"
                )
            case _:
                raise Rejected("only names can be assigned")

    def _evaluate(self, node: ast.expr) -> Value:
        build = self.build
        match node:
            case ast.Constant(value=literal):
                return lifted(literal)
            case ast.Name():
                return self._name(node)
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(self.value(owner), name, ast.unparse(node))
            case ast.Subscript(value=owner, slice=index):
                return self._subscript(self.value(owner), index, ast.unparse(node))
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return self._values(items)
            case ast.GeneratorExp() | ast.ListComp():
                return self.comprehension(node, total=False)
            case ast.NamedExpr(target=target, value=source):
                self.assign(target, self.value(source))
                return self.scope[target.id]
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return build.unary("not", self.truth(operand))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return operators.negate(build, self.value(operand))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.value(operand)
            case ast.UnaryOp(operand=operand):
                return operators.operate(build, ast.BitXor(), self.value(operand), lifted(-1))
            case ast.BinOp(left=left, op=sign, right=right):
                return operators.operate(build, sign, self.value(left), self.value(right))
            case ast.Compare(left=left, ops=signs, comparators=rest):
                return self._compare(self.value(left), signs, rest)
            case ast.BoolOp(op=sign, values=operands):
                return self._logical(sign, operands, self.value)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                arms = lambda: self.value(body), lambda: self.value(orelse)
                return self._choose(self.truth(test), *arms)
            case ast.Call():
                return self._call(node)
        raise Rejected(_MISSING.get(type(node), "a shader cannot have this kind of expression"))

    def _values(self, nodes: Iterable[ast.expr]) -> tuple[Value, ...]:
        values: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += sequences.elements_of(self.build, self.value(node.value))
            else:
                values.append(self.value(node))
        return tuple(values)

    def _name(self, node: ast.Name) -> Value:
        name = node.id
        if name in self.scope:
            return self.scope[name]
        if name in self._locals:
            raise Rejected(f"{name} is not assigned on every path to here")
        function = self.source.function
        try:
            is_set = name in function.__globals__ or name in function.__code__.co_freevars
            if not is_set and self.source.defines(name):  # It will hide any other of its name.
                raise NameError(name)
            return lifted(self.build.read(name, functools.partial(_look_up, function, name)))
        except NameError:
            known = [*self.scope, *function.__globals__, *shading.__all__]
            error = self.source.error(node, f"{name} is not defined{_suggestion(name, known)}")
            raise UndefinedName(*error.args) from None

    def _attribute(self, owner: Value, name: str, label: str) -> Value:
        build = self.build
        struct = type_of(owner)
        if is_vector(struct):
            return self._swizzle(owner, name)
        if struct == types.resolve(Point):
            if name in VIEWED:
                return calls.call(build, VIEWED[name], [], {})
            build.unit.point_fields.add(name)
        if struct == LOBES and name != "albedo":
            raise Rejected(f"Lobes have no {name}, but only an albedo")
        if isinstance(struct, Struct) and not isinstance(owner, tuple):
            if name not in struct.fields:
                known = [*struct.fields, *(VIEWED if struct == types.resolve(Point) else ())]
                raise Rejected(f"{name_of(owner)} has no {name}; it has {', '.join(known)}")
            return build.opened(build.member(build.operand(owner), name))
        if isinstance(owner, Table) and owner.depth == 0 and name == "T":
            return lifted(owner.array.T)
        if isinstance(owner, Table) and name == "shape":
            return lifted(owner.shape)
        if type(owner) is tuple and name in ("append", "extend", "insert", "pop", "sort"):
            raise Rejected("a list in a shader cannot change; use a comprehension")
        if is_operand(owner) or isinstance(owner, Table) or type(owner) is tuple:
            raise Rejected(f"{name_of(owner)} has no {name}")
        if not hasattr(owner, name):
            raise Rejected(f"there is no {label}{_suggestion(name, dir(owner))}")
        return lifted(build.read(label, functools.partial(getattr, owner, name)))

    def _swizzle(self, vector: Value, name: str) -> Value:
        fields = self.build.items(vector)
        for letters in _SWIZZLES:
            if set(name) <= set(letters[: len(fields)]):
                picked = tuple(fields[letters.index(letter)] for letter in name)
                return picked[0] if len(name) == 1 else operators.as_vector(self.build, picked)
        raise Rejected(
            f"{name_of(vector)} has no {name}; it has {', '.join('xyzw'[: len(fields)])}"
        )

    def _subscript(self, owner: Value, index: ast.expr, label: str) -> Value:
        if isinstance(index, ast.Slice):
            return self._slice(owner, index)
        key = self.value(index)
        if isinstance(owner, dict):
            key = key if isinstance(key, str) else plain(key)
            if isinstance(key, list) or key not in owner:
                raise Rejected("the dict has no such key, or it is not known ahead")
            fetch = functools.partial(operator.getitem, owner, key)
            return lifted(self.build.read(f"{label} {key}", fetch))
        for each in key if isinstance(key, tuple) else (key,):
            owner = sequences.indexed(self.build, owner, each)
        return owner

    def _slice(self, owner: Value, node: ast.Slice) -> Value:
        bounds = [each and self.value(each) for each in (node.lower, node.upper, node.step)]
        if not all(x is None or (isinstance(x, Constant) and x.type == INT) for x in bounds):
            raise Rejected("the bounds of a slice must be whole constants")
        start, stop, step = map(plain, bounds)
        if step == 0:
            raise Rejected("a slice cannot have a step of 0")
        if isinstance(owner, Table) and owner.depth == 0:
            return lifted(owner.array[start:stop:step])
        items = sequences.elements_of(self.build, owner)[start:stop:step]
        return items if isinstance(owner, tuple) else operators.as_vector(self.build, items)

    def _call(self, node: ast.Call) -> Value:
        callee = self.value(node.func)
        match node:
            case ast.Call(args=[ast.GeneratorExp() | ast.ListComp() as terms], keywords=[]):
                if callee is sum:
                    return self.comprehension(terms, total=True)
        if any(keyword.arg is None for keyword in node.keywords):
            raise Rejected("a shader cannot pass arguments by **")
        positional = self._values(node.args)
        named = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        return calls.call(self.build, callee, positional, named)

    def _compare(self, left: Value, signs: Sequence[ast.cmpop], rest: Sequence[ast.expr]) -> Value:
        right = self.value(rest[0])
        holds = operators.operate(self.build, signs[0], left, right)
        if len(rest) == 1:
            return holds
        arms = lambda: self._compare(right, signs[1:], rest[1:]), lambda: Constant(BOOL, False)
        return self._choose(holds, *arms)

    def _logical(
        self, sign: ast.boolop, nodes: Sequence[ast.expr], evaluate: Callable[[ast.expr], Value]
    ) -> Value:
        first = evaluate(nodes[0])
        if len(nodes) == 1:
            return first
        arms = [lambda: self._logical(sign, nodes[1:], evaluate), lambda: first]
        return self._choose(
            self.build.truth(first), *arms[:: 1 if isinstance(sign, ast.And) else -1]
        )

    def _choose(self, condition: ir.Operand, *arms: Callable[[], Value]) -> Value:
        """Evaluate the first arm where `condition` holds, and the second elsewhere."""
        if isinstance(condition, Constant):
            return arms[0 if condition.value else 1]()
        outer = self.scope
        ends = []
        for arm in arms:
            self.scope = dict(outer)
            with self.build.nested() as block:
                ends.append((block, arm()))
            if any(self.scope[name] is not value for name, value in outer.items()):
                raise Rejected("assign this in an if statement, and not inside an expression")
        self.scope = outer
        result = self.merged(ends)
        self.build.emit(ir.If(condition, ends[0][0], ends[1][0]))
        return self.build.opened(result)

    def merged(self, ends: Sequence[tuple[ir.Block, Value]], name: str = "") -> ir.Variable:
        """Declare a variable here, and have each block end by giving it its value."""
        build = self.build
        operands = []
        for block, value in ends:
            with build.nested() as ending:
                operands.append(build.operand(value))
            block += ending
        type_ = functools.reduce(common_type, (each.type for each in operands))
        variable = build.compute(type_, "zero", name=identifier(name))
        for (block, _), operand in zip(ends, operands, strict=True):
            with build.nested() as ending:
                build.assign(variable, build.converted(operand, type_))
            block += ending
        return variable


def _look_up(function: FunctionType, name: str) -> Any:
    """As Python would. A name that it would not find may be one of `sunlit.shading`."""
    enclosed = function.__code__.co_freevars
    if name in enclosed:
        try:
            return (function.__closure__ or ())[enclosed.index(name)].cell_contents
        except ValueError:
            raise NameError(name) from None
    if name in function.__globals__:
        return function.__globals__[name]
    if hasattr(builtins, name):
        return getattr(builtins, name)
    if name in shading.__all__:
        return getattr(shading, name)
    raise NameError(name)


def _suggestion(name: str, known: Iterable[str]) -> str:
    if name in _KNOWN_AS:
        return f"; use {_KNOWN_AS[name]}"
    near = difflib.get_close_matches(name, [*known], 1)
    return f"; did you mean {near[0]}?" if near else ""
