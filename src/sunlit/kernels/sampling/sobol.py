"""Owen-scrambled Sobol points, by hashing (Burley 2020).

Each decision draws from the first two Sobol dimensions, with a shuffle and a scramble of its own.
A number depends only on the seed, the pixel, the sample's index and the decision's name.
"""

import enum

from sunlit.compiler.language import floor, kernel, struct, uint
from sunlit.kernels.maths.vectors import Vec2


class Decision(enum.IntEnum):
    """What a path needs random numbers for."""

    PIXEL = 0
    LIGHT = 1
    SCATTER = 2
    ROULETTE = 3
    SIDE = 4
    LENS = 5
    OPACITY = 6
    # These are far enough apart that no depth takes one to another.
    SHARPNESS = 1 << 24
    MERGE = 2 << 24
    LANDING = 3 << 24
    SHADOW = 4 << 24
    SHADOW_LEVEL = 5 << 24
    KICK = 6 << 24
    ROUTE = 7 << 24
    THINNING = 8 << 24
    BLEND = 9 << 24
    LOBE = 11 << 24
    WALK = 32 << 24
    TIME = 10 << 24
    FLIGHT = 20 << 24
    STRETCH = 21 << 24
    STRETCH_LIGHT = 22 << 24
    BEAM = 23 << 24


_DECISIONS = 7


@struct
class Sampler:
    pixel_seed: uint
    reversed_index: uint


@kernel
def start_sampler(seed: uint, pixel: int, index: int) -> Sampler:
    return Sampler(scramble(scramble(uint(pixel)) + scramble(~seed)), _reverse_bits(uint(index)))


@kernel
def split_sampler(sampler: Sampler, branch: int, bits: int) -> Sampler:
    """One of 2**`bits` samplers that are stratified among themselves, and across the pixel."""
    return Sampler(sampler.pixel_seed, sampler.reversed_index >> bits | _reverse_bits(uint(branch)))


@kernel
def shared_sampler(sampler: Sampler, bits: int) -> Sampler:
    """One that is the same for each run of 2**`bits` samples, so that their lanes agree."""
    return Sampler(sampler.pixel_seed, sampler.reversed_index << bits)


@kernel
def fork_sampler(sampler: Sampler, branch: int) -> Sampler:
    """One that is independent of this one, and of those for other branches."""
    return Sampler(scramble(sampler.pixel_seed + uint(branch) + 1), sampler.reversed_index)


@kernel
def sample_1d(sampler: Sampler, decision: int, bounce: int) -> float:
    return sample_2d(sampler, decision, bounce).x


@kernel
def sample_2d(sampler: Sampler, decision: int, bounce: int) -> Vec2:
    seed = scramble(sampler.pixel_seed + uint(bounce * _DECISIONS + decision) * 0x9E3779B9)
    index = _reverse_bits(_permute(sampler.reversed_index, seed))
    x = _permute(index, _another(seed))
    y = _permute(_times_pascal_matrix(index), _another(_another(seed)))
    return Vec2(to_unit_interval(_reverse_bits(x)), to_unit_interval(_reverse_bits(y)))


@kernel
def sibling_of(u: Vec2, number: int) -> Vec2:
    """A point far from those for other numbers, and as stratified as `u`. It is `u` for 0.

    The steps are those of Roberts's R2 sequence.
    """
    x = u.x + to_unit_interval(uint(number) * 0xC13FA9A9)
    y = u.y + to_unit_interval(uint(number) * 0x91E10DA5)
    return Vec2(x - floor(x), y - floor(y))


@kernel
def scramble(x: uint) -> uint:
    """A bijective hash, with the constants of Wellons' lowbias32."""
    x = (x ^ (x >> 16)) * 0x7FEB352D
    x = (x ^ (x >> 15)) * 0x846CA68B
    return x ^ (x >> 16)


@kernel
def to_unit_interval(bits: uint) -> float:
    return int(bits >> 8) * (1 / 16777216)


@kernel
def _another(seed: uint) -> uint:
    """From a well-mixed seed, half of the hash is enough to get an unrelated one."""
    return (seed ^ (seed >> 15)) * 0x846CA68B + 0x9E3779B9


@kernel
def _permute(x: uint, seed: uint) -> uint:
    """Flip each bit by a hash of those below it (Laine and Karras 2011; Vegdahl's constants)."""
    x ^= x * 0x3D20ADEA
    x = (x + seed) * ((seed >> 16) | 1)
    x ^= x * 0x05526C56
    return x ^ (x * 0x53A22864)


@kernel
def _times_pascal_matrix(x: uint) -> uint:
    """Sobol's second dimension, bits reversed. Its matrix is a Kronecker power (Ahmed 2024)."""
    x ^= x >> 16
    x ^= (x & 0xFF00FF00) >> 8
    x ^= (x & 0xF0F0F0F0) >> 4
    x ^= (x & 0xCCCCCCCC) >> 2
    return x ^ ((x & 0xAAAAAAAA) >> 1)


@kernel
def _reverse_bits(x: uint) -> uint:
    x = (x << 16) | (x >> 16)
    x = ((x & 0x00FF00FF) << 8) | ((x >> 8) & 0x00FF00FF)
    x = ((x & 0x0F0F0F0F) << 4) | ((x >> 4) & 0x0F0F0F0F)
    x = ((x & 0x33333333) << 2) | ((x >> 2) & 0x33333333)
    return ((x & 0x55555555) << 1) | ((x >> 1) & 0x55555555)
