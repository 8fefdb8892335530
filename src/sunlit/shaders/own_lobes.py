"""Making kernels of the three functions of a user's lobe.

They run long after the material has, so their parameters travel in the lobe, as plain words.
"""

import dataclasses
import inspect
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FunctionType
from typing import Any

from sunlit.compiler import types
from sunlit.compiler.guests import Guest
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, FLOAT, INT, UINT, Struct, Type
from sunlit.kernels.materials.lobes import OwnWords
from sunlit.kernels.materials.own import Query, own_lobes
from sunlit.shaders.unit import LAPS, TEXTURES, Emitter
from sunlit.shaders.values import Value, is_known, lifted, name_of, vector_type
from sunlit.shading.lobes import cosine_density, sample_cosine

Call = Callable[[Emitter, Value, Sequence[Value], Mapping[str, Value]], Value]

_WORDS: Any = types.resolve(OwnWords)
_VEC3 = vector_type(3)
_NO = Constant(BOOL, False)
_TYPICAL_ALBEDO = 0.5


def make_lobe(
    call: Call, build: Emitter, value: Value, sample: Value = None, density: Value = None, /, *,
    albedo: Value = None, transmits: Value = _NO, **parameters: Value,
) -> Value:  # fmt: skip
    if (sample is None) != (density is None) or {"sample", "density", "value"} & parameters.keys():
        raise Rejected("lobe takes (value) or (value, sample, density), and then named parameters")
    if sample is None and build.truth(transmits) != _NO:
        raise Rejected("a lobe that transmits needs a sample and a density of its own")
    functions = [each for each in (value, sample, density) if each is not None]
    if others := [each for each in functions if not isinstance(each, FunctionType)]:
        raise Rejected(f"lobe takes functions, not {name_of(others[0])}")
    taken = {name for each in functions for name in inspect.signature(each).parameters}
    if unused := parameters.keys() - taken:
        raise Rejected(f"none of the lobe's functions takes {min(unused)}")
    carried = {name: build.operand(each) for name, each in parameters.items() if not is_known(each)}
    words = [word for each in carried.values() for word in _words_of(build, each)]
    room = len(_WORDS.fields)
    if len(words) > room:
        raise Rejected(f"a lobe's parameters hold {len(words)} numbers, and the limit is {room}")
    lobe = _Lobe(call, build, parameters, {name: each.type for name, each in carried.items()})
    kernels = lobe.evaluation(value, density), lobe.sampling(sample)
    kind = zlib.crc32(repr([each.description[0] for each in kernels]).encode()) >> 1
    for each in kernels:
        each.case = kind
    build.unit.own_lobes[kind] = kernels
    if albedo is None:
        colors = (parameters[name] for name in ("color", "albedo") if name in parameters)
        albedo = next(colors, lifted(_TYPICAL_ALBEDO))
    packed = build.composed(_WORDS, [*words, *[Constant(UINT, 0)] * (room - len(words))])
    return build.call_kernel(own_lobes, lifted(kind), packed, albedo, build.truth(transmits))


class _Lobe:
    def __init__(
        self, call: Call, material: Emitter, parameters: Mapping[str, Value],
        carried: Mapping[str, Type],
    ) -> None:  # fmt: skip
        self._call = call
        self._material = material
        self._parameters = parameters
        self._carried = carried

    def evaluation(self, value: FunctionType, density: FunctionType | None) -> Guest:
        build, query, named = self._start()
        directions = [build.member(query, name) for name in ("outgoing", "given")]
        color = self._result(build, value, directions, named, _VEC3)
        if density:
            pdf = self._result(build, density, directions, named, FLOAT)
        else:
            pdf = self._call(build, cosine_density, directions[1:], {})
        return self._finish(build, query, "own_value", [*build.items(color), pdf])

    def sampling(self, sample: FunctionType | None) -> Guest:
        build, query, named = self._start()
        *u, choice = build.items(build.member(query, "given"))
        arguments = [build.member(query, "outgoing"), build.composed(vector_type(2), u)]
        if sample:
            incoming = self._result(build, sample, arguments, {"choice": choice} | named, _VEC3)
        else:
            incoming = self._call(build, sample_cosine, arguments[1:], {})
        return self._finish(build, query, "own_sample", [*build.items(incoming), lifted(0.0)])

    def _start(self) -> tuple[Emitter, Variable, dict[str, Value]]:
        material = self._material
        unit = dataclasses.replace(material.unit, context=(TEXTURES, LAPS), instances={})
        build = Emitter(unit, material.source)
        build.node = material.node
        query = Variable(types.resolve(Query), "query")
        words = iter(build.items(build.member(query, "words")))
        unpacked = {name: _from_words(build, each, words) for name, each in self._carried.items()}
        opened = {name: build.opened(each) for name, each in unpacked.items()}
        return build, query, {**self._parameters, **opened}

    def _result(
        self, build: Emitter, function: FunctionType, positional: Sequence[Value],
        named: Mapping[str, Value], returns: Type,
    ) -> Operand:  # fmt: skip
        names = [*inspect.signature(function).parameters][len(positional) :]
        result = self._call(build, function, positional, {x: named[x] for x in names if x in named})
        try:
            return build.converted(result, returns)
        except Rejected as reason:
            raise Rejected(f"in what {function.__name__} returns: {reason}") from None

    def _finish(self, build: Emitter, query: Variable, name: str, fields: list[Value]) -> Guest:
        result = build.composed(vector_type(4), fields)
        return Guest(build.entry(name, [query], result))


def _words_of(build: Emitter, value: Operand) -> Iterator[Operand]:
    if isinstance(value.type, Struct):
        for name in value.type.fields:
            yield from _words_of(build, build.member(value, name))
    elif value.type == FLOAT:
        yield build.compute(UINT, "bitcast", value)
    else:
        yield build.convert(value, UINT)


def _from_words(build: Emitter, type_: Type, words: Iterator[Operand]) -> Operand:
    if isinstance(type_, Struct):
        fields = [_from_words(build, each, words) for each in type_.fields.values()]
        return build.compute(type_, "compose", *fields)
    word = next(words)
    if type_ == FLOAT:
        return build.compute(FLOAT, "bitcast", word)
    return (
        build.truth(word) if type_ == BOOL else build.convert(word, INT if type_ == INT else UINT)
    )
