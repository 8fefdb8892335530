"""Rounds: runs of samples during which all that a render has learned or traced ahead is frozen."""


def round_of(sample: int, longest: int) -> range:
    """Rounds end at 1, 4, 16, 32, 64 and so on, and at each multiple of `longest`, a power of two.

    So they do not depend on the number of samples asked for, nor on how the work is shared, and
    those for a smaller `longest` divide those for a larger.
    """
    start = 1 << max(0, sample.bit_length() - 1)
    stop = 2 * start
    if sample < 16:
        start, stop = (0, 1) if sample < 1 else (1, 4) if sample < 4 else (4, 16)
    multiple = sample - sample % longest
    return range(max(start, multiple), min(stop, multiple + longest))
