"""Control flow for N lanes: branches where lanes agree, and masks where they do not.

The method is ispc's (Pharr and Mark 2012). Code that touches memory only ever runs while some lane
is active, so a uniform index is always one that the scalar program would have used.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sunlit.compiler import ir, types
from sunlit.compiler.divergence import Divergence, Signature
from sunlit.compiler.llvm import assembly, float8, memory, tables
from sunlit.compiler.llvm.assembly import SCALARS, Assembly, Register, integer, integers, zero
from sunlit.compiler.llvm.cells import Cell, Stack, Value
from sunlit.compiler.llvm.definitions import Definition, Outcome, digest, write_return

_PACKET_ALIGNMENT = 64
_INVARIANT = ", !invariant.load !{}"


@dataclass(frozen=True)
class Options:
    lanes: int
    check_bounds: bool
    is_x86: bool


def print_function(
    divergence: Divergence, options: Options, callee: Callable[[Signature], Definition]
) -> Definition:
    """One function, for one signature. `callee` gives those that it calls."""
    return _Function(divergence, options, callee).define()


@dataclass(frozen=True)
class _Loop:
    """Where `continue` and `break` go and, if lanes can part, which lanes have gone there."""

    targets: dict[type, str]
    waiting: dict[type, Cell] | None


class _Function:
    def __init__(
        self, divergence: Divergence, options: Options, callee: Callable[[Signature], Definition]
    ) -> None:
        self._function, self._arguments_vary = divergence.own_signature
        self._divergence = divergence
        self._options = options
        self._callee = callee
        self._calls: list[Definition] = []
        self._has_effects = options.check_bounds
        self._lanes = options.lanes
        self._code = code = Assembly(self._lanes)
        self._stack = Stack(code)
        self._returned: list[Value] = []
        self._values: dict[ir.Variable, Value | Cell] = {}
        self._own_arrays: set[ir.Operand] = set()
        self._columnar: set[ir.Operand] = set()
        """The local arrays that hold a vector for each word."""
        self._loops: list[_Loop] = []
        self._exit = code.label()
        self._rejoin = [self._exit]
        """Where to go when no lane is active: the ends of the enclosing masked regions."""
        self._words = [code.register("i1", self._lanes)]
        """The mask, and then the parameters."""
        self._mask_cell = self._stack.cell(self._words)
        self._result = self._stack.cell(self._take_parameters())
        self._returns_early = any(isinstance(s, ir.Return) for s in self._divergence.masked)

    def define(self) -> Definition:
        code = self._code
        function = self._function
        self._block(function.body)
        code.place(self._exit)
        result = self._result.get()
        outcomes = [self._outcome(position, word) for position, word in enumerate(result)]
        computed = [word for word, outcome in zip(result, outcomes, strict=True) if outcome is None]
        write_return(code, computed)
        body, needed = code.listing.pruned()
        places = [place for place, word in enumerate(self._words) if word.name in needed]
        parameters = [self._words[place] for place in places]
        size = body.count("\n") + sum(callee.size for callee in self._calls)
        definition = Definition(
            f'@"{function.name}.{digest(parameters, body)}"', self._has_effects, places, parameters,
            outcomes, computed, body, [*code.declarations], [*dict.fromkeys(self._calls)], size,
        )  # fmt: skip
        if not (function.is_stage and definition.is_worth_a_call):
            return definition
        # This name outlasts a change of its body, which thus leaves its callers as they are.
        symbol = f'@"{function.name}.{digest(self._arguments_vary)}"'
        return definition.as_stage(symbol, self._lanes)

    def _take_parameters(self) -> Value:
        """Gives the result to start from. An argument spares the blends of what passes through."""
        result = self._function.returns, self._divergence.result_varies
        start = self._zeros(*result)
        for parameter, varies in zip(self._function.parameters, self._arguments_vary, strict=True):
            words = [self._code.register(*word[:2]) for word in self._zeros(parameter.type, varies)]
            self._define(parameter, words)
            self._words += words
            if (parameter.type, varies) == result:
                start = words
        self._places = {word: place for place, word in enumerate(self._words)}
        return start

    def _outcome(self, position: int, word: Register) -> Outcome:
        origins = {self._stack.origin_of(value[position]) for value in self._returned}
        if all(each.is_constant for each in origins):
            origins = {self._code.broadcast(each, word.lanes) for each in origins}
        if len(origins) != 1:
            return None
        [origin] = origins
        return origin if origin.is_constant else self._places.get(origin)

    # Values

    def _zeros(self, type_: types.Type | None, varies: bool) -> Value:
        match type_:
            case None:
                return []
            case types.BufferOf():
                return [zero("ptr"), zero("i32")]
            case types.Resources():
                return [zero("ptr")]
        return [
            zero("float", float8.WIDTH)
            if word == types.FLOAT8
            else zero(SCALARS[word], self._lanes * varies)
            for word in types.words(type_)
        ]

    def _define(self, variable: ir.Variable, value: Value) -> None:
        if self._divergence.varies(variable):
            value = [self._code.broadcast(word, self._lanes) for word in value]
        self._values[variable] = self._stack.cell(value) if variable.reassigned else value

    def _value(self, operand: ir.Operand, part: slice = slice(None)) -> Value:
        if isinstance(operand, ir.Constant):
            return [assembly.constant(operand)]
        value = self._values[operand]
        return value.get(part) if isinstance(value, Cell) else value[part]

    def _flat(self, operands: Sequence[ir.Operand]) -> Value:
        return [word for operand in operands for word in self._value(operand)]

    @property
    def _mask(self) -> Register:
        return self._mask_cell.get()[0]

    @_mask.setter
    def _mask(self, mask: Register) -> None:
        self._mask_cell.set([mask])

    # Straight-line code

    def _block(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.Assign(variable, value):
                    cell = self._values[variable]
                    assert isinstance(cell, Cell)
                    masked = statement in self._divergence.masked
                    cell.set(self._value(value), self._mask if masked else None)
                case ir.Store(buffer=buffer, value=value) if buffer in self._columnar:
                    memory.store_columns(self._code, self._value(value), *self._element(statement))
                case ir.Store(buffer=buffer, value=value):
                    self._has_effects |= buffer not in self._own_arrays
                    memory.store(self._code, self._value(value), *self._element(statement))
                case ir.If():
                    self._if(statement)
                case ir.Loop():
                    self._loop(statement)
                case ir.Parallel():
                    self._parallel(statement)
                case ir.Break() | ir.Continue() | ir.Return():
                    self._jump(statement)
                case _:
                    result = self._evaluate(statement)
                    if statement.result:
                        self._define(statement.result, result)

    def _evaluate(self, statement: ir.Statement) -> Value:
        match statement:
            case ir.Compute():
                return self._compute(statement)
            case ir.Member():
                return self._member(statement)
            case ir.Call():
                return self._call(statement)
            case ir.CallPacket():
                self._has_effects = True
                return self._call_packet(statement)
            case ir.Load(result=result, buffer=buffer) if buffer in self._columnar:
                base, index, _ = self._element(statement)
                return memory.load_columns(self._code, types.words(result.type), base, index)
            case ir.Load(result=result):
                return memory.load(self._code, types.words(result.type), *self._element(statement))
            case ir.TakeTicket(counter=counter):
                self._has_effects = True
                return [memory.take_ticket(self._code, self._value(counter)[0], self._mask)]
            case ir.Allocate(result=ir.Variable(type=types.ArrayOf(element, size)) as array):
                self._own_arrays.add(array)
                words = size * len(types.words(element))
                if self._divergence.is_for_each_lane(array):
                    words *= self._lanes
                    if array not in self._divergence.scattered:
                        self._columnar.add(array)
                return [self._code.allocate(f"[{words} x float]"), integer(size)]
        raise AssertionError(statement)

    def _compute(self, statement: ir.Compute) -> Value:
        result = statement.result.type
        operands = self._flat(statement.operands)
        match statement.operator:
            case "copy" | "compose":
                return operands
            case "zero":
                return self._zeros(result, False)
            case "length":
                return operands[1:]
            case "prefetch":
                buffer = statement.operands[0].type
                assert isinstance(buffer, types.BufferOf)
                self._has_effects = True
                memory.prefetch(self._code, len(types.words(buffer.element)), *operands[::2])
                return self._zeros(result, False)
            case "address":
                low, high = (self._code.cast("zext", each, "i64") for each in operands)
                shifted = self._code.emit("i64", 0, f"shl {high}, 32")
                bits = self._code.emit("i64", 0, f"or {shifted}, {low.name}")
                return [self._code.cast("inttoptr", bits, "ptr")]
            case "select":
                size = len(operands) // 2
                pairs = zip(operands[1 : 1 + size], operands[1 + size :], strict=True)
                return [self._code.select(operands[0], *pair) for pair in pairs]
            case operator if operator in float8.OPERATORS:
                return [float8.OPERATORS[operator](self._code, *operands)]
        [source] = types.words(statement.operands[0].type)
        [target] = types.words(result)
        return [self._code.primitive(statement.operator, source, target, *operands)]

    def _member(self, statement: ir.Member) -> Value:
        owner = statement.owner.type
        type_ = statement.result.type
        code = self._code
        if isinstance(owner, types.Struct):
            start = types.first_word(owner, statement.field)
            return self._value(statement.owner, slice(start, start + len(types.words(type_))))
        value = self._value(statement.owner)
        assert isinstance(owner, types.Resources)
        field = code.offset(value[0], tables.slot_offset(owner, statement.field))
        if isinstance(type_, types.Resources):
            return [field]
        return [
            code.load(word.element, 0, code.offset(field, tables.SLOT_BYTES * slot), _INVARIANT)
            for slot, word in enumerate(self._zeros(type_, False))
        ]

    def _element(self, access: ir.Load | ir.Store) -> tuple[Register, Register, Register]:
        """The base pointer, the index and the mask of a buffer access."""
        code = self._code
        mask = self._mask
        (base, length) = self._value(access.buffer)
        [index] = self._value(access.index)
        if self._options.check_bounds:
            site = code.string(access.site)
            index = memory.checked_index(code, index, length, mask, site)
        if access.buffer in self._columnar:  # An index that no lane wants may be out of bounds.
            index = code.select(code.binary("icmp ult", index, length), index, integer(0))
        elif self._divergence.is_for_each_lane(access.buffer):  # The lanes' arrays are interleaved.
            first = code.binary("mul", index, integer(self._lanes))
            index = code.binary("add", first, integers(range(self._lanes)))
        return base, index, mask

    def _call(self, call: ir.Call) -> Value:
        operands = self._flat(call.operands)
        if call.function.is_serial and self._divergence.varies(*call.operands):
            return self._call_for_each_lane(call, operands)
        return self._call_with(call, self._mask, operands)

    def _call_for_each_lane(self, call: ir.Call, operands: Value) -> Value:
        code = self._code
        everyone = code.broadcast(Register("i1", 0, "true"), self._lanes)
        result = self._stack.cell(self._zeros(call.function.returns, True))
        waiting = self._stack.cell([code.bits(self._mask)])
        start = code.label()
        self._begin_loop(start)
        [bits] = waiting.get()
        with code.only_if(code.binary("icmp ne", bits, integer(0))):
            rest = code.binary("and", bits, code.binary("sub", bits, integer(1)))
            below = code.binary("sub", code.binary("xor", bits, rest), integer(1))
            lane = code.intrinsic("ctpop", below)
            own = [code.extract(word, lane) if word.lanes else word for word in operands]
            found = self._call_with(call, everyone, own)
            result.set([code.insert(*pair, lane) for pair in zip(result.get(), found, strict=True)])
            waiting.set([rest])
            code.jump(start)
        self._end_loop()
        return result.get()

    def _call_with(self, call: ir.Call, mask: Register, operands: Value) -> Value:
        callee = self._callee(self._divergence.signature(call))
        self._calls.append(callee)
        self._has_effects |= callee.has_effects
        return callee.call(self._code, [mask, *operands])

    def _call_packet(self, call: ir.CallPacket) -> Value:
        code = self._code
        lanes = self._lanes
        function, context, *packet, options = self._flat(call.operands)
        mask = code.allocate(f"<{lanes} x i32>", _PACKET_ALIGNMENT)
        code.write(f"store {code.cast('sext', self._mask, 'i32')}, {mask}")
        arrays = code.allocate(f"[{len(packet)} x <{lanes} x float>]", _PACKET_ALIGNMENT)
        fields = [code.offset(arrays, i * lanes * memory.WORD_BYTES) for i in range(len(packet))]
        for field, word in zip(fields, packet, strict=True):
            code.write(f"store {memory.to_storage(code, code.broadcast(word, lanes))}, {field}")
        code.write(f"call void {function.name}({mask}, {context}, {arrays}, {options})")
        return [
            memory.from_storage(code, code.load("float", lanes, field), word)
            for field, word in zip(fields, types.words(call.result.type), strict=True)
        ]

    # Control flow

    def _if(self, statement: ir.If) -> None:
        code = self._code
        [condition] = self._value(statement.condition)
        if not condition.lanes:
            end = code.label()
            with code.only_if(condition):
                self._block(statement.then)
                code.jump(end)
            self._block(statement.otherwise)
            code.place(end)
            return
        before = self._mask
        after_then = self._arm(
            statement.then, code.binary("and", before, condition), statement.is_rare
        )
        after_else = self._arm(
            statement.otherwise, code.binary("and", before, code.invert(condition))
        )
        if any(ir.escapes([statement])):
            self._continue_with(code.binary("or", after_then, after_else))
        else:
            self._mask = before

    def _arm(self, block: ir.Block, mask: Register, is_rare: bool = False) -> Register:
        """Run a block for some lanes, and return those that reach its end."""
        self._mask = mask
        with self._masked_region() as end:
            if ir.cost(block) > ir.CHEAP:
                self._code.jump_unless(self._code.any(mask), end, is_rare)
            self._block(block)
        return self._mask

    @contextmanager
    def _masked_region(self) -> Iterator[str]:
        self._rejoin.append(self._code.label())
        yield self._rejoin[-1]
        self._code.place(self._rejoin.pop())

    def _continue_with(self, mask: Register) -> None:
        self._mask = mask
        self._code.jump_unless(self._code.any(mask), self._rejoin[-1])

    def _begin_loop(self, top: str) -> None:
        self._code.place(top)
        self._stack.laps += 1
        self._stack.depth += 1

    def _end_loop(self) -> None:
        self._stack.depth -= 1

    def _loop(self, loop: ir.Loop) -> None:
        code = self._code
        nobody = [zero("i1", self._lanes)]
        top = code.label()
        end = code.label()
        targets: dict[type, str] = {ir.Continue: top, ir.Break: end}
        if loop not in self._divergence.masked:
            self._loops.append(_Loop(targets, None))
            self._begin_loop(top)
            self._block(loop.body)
            code.jump(top)
            self._end_loop()
            code.place(end)
        else:
            broken = self._stack.cell(nobody)
            self._begin_loop(top)
            continued = self._stack.cell(nobody)
            self._loops.append(_Loop(targets, {ir.Continue: continued, ir.Break: broken}))
            with self._masked_region():
                self._block(loop.body)
            self._mask = again = code.binary("or", self._mask, continued.get()[0])
            code.jump_unless(code.invert(code.any(again)), top)
            self._end_loop()
            self._continue_with(broken.get()[0])
        self._loops.pop()

    def _parallel(self, loop: ir.Parallel) -> None:
        code = self._code
        [count] = self._value(loop.count)
        before = self._mask
        first = self._stack.cell([integer(0)])
        top = code.label()
        end = code.label()
        self._begin_loop(top)
        code.jump_unless(code.binary("icmp slt", first.get()[0], count), end)
        index = code.binary("add", first.get()[0], integers(range(self._lanes)))
        self._define(loop.index, [index])
        self._mask = code.binary("icmp slt", index, count)
        with self._masked_region():
            self._block(loop.body)
        first.set([code.binary("add", first.get()[0], integer(self._lanes))])
        code.jump(top)
        self._end_loop()
        code.place(end)
        self._mask = before

    def _jump(self, jump: ir.Jump) -> None:
        if isinstance(jump, ir.Return):
            if jump.value:
                spared = self._mask if self._returns_early else None
                self._returned.append(self._value(jump.value))
                self._result.set(self._returned[-1], spared)
            if jump not in self._divergence.masked:
                return self._code.jump(self._exit)
        else:
            loop = self._loops[-1]
            if loop.waiting is None:
                return self._code.jump(loop.targets[type(jump)])
            waiting = loop.waiting[type(jump)]
            waiting.set([self._code.binary("or", waiting.get()[0], self._mask)])
        self._mask = zero("i1", self._lanes)
        return self._code.jump(self._rejoin[-1])
