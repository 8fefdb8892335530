"""Translating Python expressions."""

import ast
import builtins
import contextlib
import dataclasses
import enum
import functools
from collections.abc import Callable, Collection
from typing import Any, Protocol

from sunlit.compiler import ir, language, types
from sunlit.compiler.ambient import Surroundings, ambient
from sunlit.compiler.builder import Builder
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.language import ROLE
from sunlit.compiler.source import CompileError, Rejected, Source
from sunlit.compiler.switches import Slots, build_dispatch, kernels_of
from sunlit.compiler.types import ADDRESS, BOOL, FLOAT, FLOAT8, INT, UINT, Type

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "shl",
    ast.RShift: "shr", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt",
    ast.GtE: "ge",
}  # fmt: skip
_PRIMITIVES: dict[object, tuple[str, list[Type], Type]] = {
    language.sqrt: ("sqrt", [FLOAT], FLOAT),
    language.floor: ("floor", [FLOAT], FLOAT),
    language.mad: ("mad", [FLOAT, FLOAT, FLOAT], FLOAT),
    language.float_bits: ("bitcast", [FLOAT], UINT),
    language.float_from_bits: ("bitcast", [UINT], FLOAT),
    language.count_bits: ("count_bits", [INT], INT),
    language.Float8: ("splat", [FLOAT], FLOAT8),
    language.float8_from_bytes: ("from_bytes", [UINT, UINT], FLOAT8),
    language.bits_at_most: ("bits_at_most", [FLOAT8, FLOAT8], INT),
    language.address_from_bits: ("address", [UINT, UINT], ADDRESS),
}
_CONVERSIONS: dict[object, types.Scalar] = {float: FLOAT, int: INT, language.uint: UINT}


class Program(Protocol):
    flags: Collection[language.Flag]

    def translate(self, function: Callable[..., Any]) -> ir.Function: ...


class Expressions:
    """Evaluates the expressions of one function. `scope` holds its certainly assigned names."""

    def __init__(self, program: Program, function: Callable[..., Any], source: Source) -> None:
        self.build = Builder()
        self.surroundings = Surroundings(self.build)
        self.scope: dict[str, Operand] = {}
        self._program = program
        self._source = source
        self._locals = function.__code__.co_varnames
        self._globals = vars(builtins) | function.__globals__
        self._enclosed = function.__code__.co_freevars

    def value(self, node: ast.expr, expected: Type | None = None) -> Operand:
        try:
            value = self._evaluate(node)
            return value if expected is None else self.build.coerce(value, expected)
        except Rejected as reason:
            raise self._source.error(node, reason) from None

    def element(self, node: ast.Subscript) -> tuple[Operand, Operand, Type]:
        """The buffer, the index and the element type of `buffer[index]`."""
        buffer = self.value(node.value)
        index = self.value(node.slice, INT)
        if not isinstance(buffer.type, types.BufferOf | types.ArrayOf):
            raise Rejected(f"{buffer.type.name} cannot be indexed")
        if isinstance(index, Constant) and index.value < 0:
            raise Rejected("indices count from the start, and cannot be negative")
        return buffer, index, buffer.type.element

    def load(self, buffer: Operand, index: Operand, element: Type, node: ast.expr) -> Variable:
        result = Variable(element)
        self.build.emit(ir.Load(result, buffer, index, self._source.site(node)))
        return result

    def python_object(self, node: ast.expr) -> object:
        """What a global name stands for; `None` for any other expression."""
        if not isinstance(node, ast.Name) or node.id in self._locals:
            return None
        if node.id in self._enclosed or node.id not in self._globals:
            raise Rejected(f"{node.id} is not a global name, and kernels have no closures")
        return self._globals[node.id]

    def _evaluate(self, node: ast.expr) -> Operand:
        match node:
            case ast.Constant(value=literal):
                return self._constant(literal)
            case ast.Name(id=name) if name in self._locals:
                if name not in self.scope:
                    raise Rejected(f"{name} is not assigned on every path to here")
                return self.scope[name]
            case ast.Name():
                return self._constant(self.python_object(node))
            case ast.Attribute(value=owner, attr=field):
                if isinstance(choices := self.python_object(owner), enum.EnumType):
                    return self._constant(getattr(choices, field, None))
                return self.build.member(self.value(owner), field)
            case ast.Subscript():
                return self.load(*self.element(node), node)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.build.unary("not", self.value(operand, BOOL))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self.build.unary("neg", self.value(operand))
            case ast.UnaryOp(op=ast.Invert(), operand=operand):
                return self.build.complement(self.value(operand))
            case ast.BinOp(left=left, op=operator, right=right):
                return self.operate(operator, self.value(left), self.value(right))
            case ast.Compare(left=left, ops=operators, comparators=rest):
                return self._compare(self.value(left), operators, rest)
            case ast.BoolOp(op=operator, values=operands):
                return self._logical(isinstance(operator, ast.And), operands)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                condition = self.value(test, BOOL)
                return self._choose(condition, lambda: self.value(body), lambda: self.value(orelse))
            case ast.Call():
                if (result := self.call(node)) is None:
                    raise Rejected("this function returns nothing")
                return result
        raise Rejected("the kernel language has no such expression")

    def operate(self, operator: ast.AST, a: Operand, b: Operand) -> Operand:
        if isinstance(operator, ast.Pow):
            if not (isinstance(b, Constant) and b.type == INT and b.value > 0):
                raise Rejected("an exponent must be a positive whole constant")
            return self.build.power(a, int(b.value))
        if type(operator) not in _OPERATORS:
            raise Rejected("the kernel language has no such operator")
        return self.build.binary(_OPERATORS[type(operator)], a, b)

    def _constant(self, value: Any) -> Operand:
        match value:
            case language.Flag():
                return Constant(BOOL, value in self._program.flags)
            case bool():
                return Constant(BOOL, value)
            case int():
                return Constant(UINT if isinstance(value, language.uint) else INT, int(value))
            case float():
                return Constant(FLOAT, float(value))
        if getattr(type(value), ROLE, None) != "struct":
            raise Rejected(f"a {type(value).__name__} is not a value in the kernel language")
        fields = {name: self._constant(field) for name, field in vars(value).items()}
        return self._compose(types.resolve(value.__class__), fields)

    def _compose(self, type_: Type, fields: dict[str, Operand]) -> Operand:
        assert isinstance(type_, types.Struct)
        return self.build.compute(type_, "compose", *self._bind(type_.fields, [], fields))

    def _compare(self, left: Operand, operators: list[ast.cmpop], rest: list[ast.expr]) -> Operand:
        right = self.value(rest[0])
        holds = self.operate(operators[0], left, right)
        if len(rest) == 1:
            return holds
        return self._choose(
            holds,
            lambda: self._compare(right, operators[1:], rest[1:]),
            lambda: Constant(BOOL, False),
        )

    def _logical(self, is_and: bool, operands: list[ast.expr]) -> Operand:
        first = self.value(operands[0], BOOL)
        if len(operands) == 1:
            return first
        arms = [lambda: self._logical(is_and, operands[1:]), lambda: Constant(BOOL, not is_and)]
        return self._choose(first, *(arms if is_and else reversed(arms)))

    def _choose(self, condition: Operand, *arms: Callable[[], Operand]) -> Operand:
        """Evaluate the first arm where `condition` holds, and the second elsewhere."""
        if isinstance(condition, Constant):
            taken, other = arms if condition.value else reversed(arms)
            return self._widened(taken(), other)
        blocks = []
        values = []
        for arm in arms:
            with self.build.nested() as block:
                values.append(arm())
            blocks.append(block)
        if all(ir.cost(block) <= ir.CHEAP for block in blocks):
            self.build.block += blocks[0] + blocks[1]
            if values[0] == values[1] and values[0].type == BOOL:
                return values[0]
            return self.build.select(condition, *values)
        result = self.build.compute(self.build.common_type(*values), "zero")
        for block, value in zip(blocks, values, strict=True):
            with self.build.nested() as ending:
                self.build.assign(result, value)
            block += ending
        self.build.emit(ir.If(condition, blocks[0], blocks[1]))
        return result

    def _widened(self, value: Operand, untaken: Callable[[], Operand]) -> Operand:
        """A whole number has the type that it would have had, were the choice still open."""
        type_ = value.type
        if type_ in types.INTEGERS:
            # That arm may use names which only other code that is switched off assigns.
            with self.build.nested(), contextlib.suppress(CompileError, Rejected):
                type_ = self.build.common_type(value, untaken())
        return value if type_ == value.type else self.build.coerce(value, type_)

    def call(self, node: ast.Call) -> Operand | None:
        callee = self.python_object(node.func)
        if callee is language.local_array:
            return self._local_array(node)
        if callee is language.dispatch:
            return self._dispatch(node)
        if callee is ambient and len(node.args) == 1:
            table = resolving(types.resolve, self.python_object(node.args[0]))
            return self.surroundings.find(table)
        positional = [self.value(argument) for argument in node.args]
        named = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        role = getattr(callee, ROLE, None)
        if role == "kernel" and callable(callee):
            function = self._program.translate(callee)
            stated = function.parameters[: len(function.parameters) - function.hidden]
            arguments = self._bind({each.name: each.type for each in stated}, positional, named)
            if function.verdict:
                return function.verdict
            hidden = function.parameters[len(stated) :]
            arguments += [self.surroundings.find(each.type) for each in hidden]
            result = Variable(function.returns) if function.returns else None
            self.build.emit(ir.Call(result, function, arguments))
            return result
        if role == "struct":
            struct = types.resolve(callee)
            assert isinstance(struct, types.Struct)
            fields = self._bind(struct.fields, positional, named)
            return self.build.compute(struct, "compose", *fields)
        if callee is dataclasses.replace and len(positional) == 1:
            original = positional[0]
            if isinstance(original.type, types.Struct):
                kept = {name: self.build.member(original, name) for name in original.type.fields}
                return self._compose(original.type, kept | named)
        elif not named and (builtin := self._builtin(callee, positional)):
            return builtin
        raise Rejected(
            f"{ast.unparse(node.func)} is not a kernel, or does not take these arguments"
        )

    def _builtin(self, callee: object, arguments: list[Operand]) -> Operand | None:
        match arguments:
            case [value] if callee in _CONVERSIONS:
                return self.build.convert(value, _CONVERSIONS[callee])
            case [value] if callee is abs:
                return self.build.unary("abs", value)
            case [value] if callee is len and isinstance(value.type, types.BufferOf):
                return self.build.compute(INT, "length", value)
            case [_, _, *_] if callee in (min, max):
                extreme = functools.partial(self.build.extreme, "lt" if callee is min else "gt")
                return functools.reduce(extreme, arguments)
            case [counter] if callee is language.take_ticket:
                ticket = Variable(INT)
                counter = self.build.coerce(counter, types.BufferOf(INT))
                self.build.emit(ir.TakeTicket(ticket, counter))
                return ticket
            case [Variable(type=types.BufferOf()) as buffer, index] if callee is language.prefetch:
                return self.build.compute(BOOL, "prefetch", buffer, self.build.coerce(index, INT))
            case [_, _, packet, _] if callee is language.call_packet:
                result = Variable(packet.type)
                signature = [ADDRESS, ADDRESS, packet.type, ADDRESS]
                self.build.emit(ir.CallPacket(result, self._match(signature, arguments)))
                return result
            case [Variable(type=types.FLOAT8), *_] if callee is language.mad:
                return self.build.compute(FLOAT8, "mad", *self._match([FLOAT8] * 3, arguments))
            case _ if callee in _PRIMITIVES:
                operator, signature, returns = _PRIMITIVES[callee]
                return self.build.compute(returns, operator, *self._match(signature, arguments))
        return None

    def _local_array(self, node: ast.Call) -> Variable:
        size = self.value(node.args[1], INT) if len(node.args) == 2 else None
        if not isinstance(size, Constant) or size.value < 1:
            raise Rejected("local_array takes a type and a positive constant size")
        element = resolving(types.resolve_stored, self.python_object(node.args[0]))
        array = Variable(types.ArrayOf(element, int(size.value)))
        self.build.emit(ir.Allocate(array))
        return array

    def _dispatch(self, node: ast.Call) -> Operand:
        switch = self.python_object(node.args[0]) if len(node.args) >= 4 else None
        if not isinstance(switch, language.Switch):
            raise Rejected("dispatch takes a Switch, a case, slots and the first slot's index")
        case = self.value(node.args[1], INT)
        slots = self.value(node.args[2])
        first = self.value(node.args[3], INT)
        shared = {each.type: each for each in map(self.value, node.args[4:])}
        site = self._source.site(node)
        functions = {
            getattr(each, "case", place): self._program.translate(each)
            for place, each in enumerate(kernels_of(switch, self._program.flags))
        }
        for parameter in (each for function in functions.values() for each in function.parameters):
            if isinstance(parameter.type, types.Resources) and parameter.type not in shared:
                shared[parameter.type] = self.surroundings.find(parameter.type)
        returns = resolving(types.resolve_value, switch.returns)
        return build_dispatch(
            self.build, functions, returns, case, Slots(slots, first, site), shared
        )

    def _bind(
        self, parameters: dict[str, Type], positional: list[Operand], named: dict[str, Operand]
    ) -> list[Operand]:
        remaining = list(parameters)[len(positional) :]
        if set(remaining) != set(named):
            raise Rejected(f"expected the arguments ({', '.join(parameters)})")
        return self._match([*parameters.values()], positional + [named[key] for key in remaining])

    def _match(self, signature: list[Type], arguments: list[Operand]) -> list[Operand]:
        if len(arguments) != len(signature):
            raise Rejected(f"expected {len(signature)} arguments, not {len(arguments)}")
        return list(map(self.build.coerce, arguments, signature))


def resolving(resolve: Callable[[Any], Type], annotation: object) -> Type:
    """Resolve an annotation, and reject one that names no type of the language."""
    try:
        return resolve(annotation)
    except TypeError as error:
        raise Rejected(error) from None
