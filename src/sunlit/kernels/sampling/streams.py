"""Plain random numbers, for loops that may need any amount of them."""

from sunlit.compiler.language import float_bits, kernel, uint
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.sampling.sobol import Sampler, scramble, to_unit_interval

_GOLDEN_STEP = 0x9E3779B9


@kernel
def start_stream(sampler: Sampler, key: Vec3) -> uint:
    """Streams of one sampler are independent if their keys differ."""
    state = scramble(sampler.pixel_seed + scramble(sampler.reversed_index))
    state = scramble(state + float_bits(key.x))
    return scramble(state + float_bits(key.y)) + float_bits(key.z)


@kernel
def advanced(stream: uint) -> uint:
    return stream + _GOLDEN_STEP


@kernel
def number_of(stream: uint) -> float:
    return to_unit_interval(scramble(stream))
