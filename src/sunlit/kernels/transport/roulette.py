"""Russian roulette, which ends paths without changing their mean."""

from dataclasses import replace

from sunlit.compiler.language import kernel, rarely
from sunlit.kernels.materials.lobes import PHASE, Lobes
from sunlit.kernels.materials.sharpness import SHARP_WIDTH, sharp_chance
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import largest
from sunlit.kernels.media.records import SOLIDS, Media
from sunlit.kernels.media.solids import holder_of, is_outside
from sunlit.kernels.sampling.sobol import Decision, sample_1d
from sunlit.kernels.transport.paths import Path

# Roulette spares paths that carry more than this.
_THROUGHPUT = 0.5
# From these depths on, even a path that loses no energy may end, so that all do.
_LONG_PATH = 256
_LONG_PIPE = 4096
_LAPS = 4.0
# Without a floor, the longest of many trapped paths would hold up the picture.
_LEAST_RISK = 2.0**-15


@kernel
def play_roulette(path: Path, best_survival: float) -> Path:
    return survive(path, survival_by_throughput(path, best_survival))


@kernel
def survival_by_throughput(path: Path, best_survival: float) -> float:
    # Refraction thins radiance only until the path comes out again.
    strength = largest(abs(path.throughput)) * path.eta**2
    survival = min(best_survival, strength * (1.0 / _THROUGHPUT))
    if path.depth == 1 and strength > 0.0:  # A faint reflection may be all that a dark pixel shows.
        survival = 1.0
    return survival


@kernel
def survive(path: Path, survival: float) -> Path:
    """Bring the path back to life, with this chance."""
    if survival < 1.0 and sample_1d(path.sampler, Decision.ROULETTE, path.depth) >= survival:
        return path
    return replace(path, throughput=path.throughput * (1.0 / survival), is_alive=True)


@kernel
def best_survival_at(media: Media, path: Path, lobes: Lobes) -> float:
    """For a path that has come to these lobes. Past its limit, it goes on for as long again.

    Its weight grows only as the square of its depth. With a fixed chance it would grow
    exponentially, and light that leaks out more slowly than that would have infinite variance.
    """
    survival = 1.0
    if rarely(path.depth >= _LONG_PATH):
        is_spared = path.depth < _LONG_PIPE and _may_be_piped(media, path, lobes)
        survival = 1.0 if is_spared else 1.0 - max(_LEAST_RISK, 2.0 / path.depth)
    return survival


@kernel
def _may_be_piped(media: Media, path: Path, lobes: Lobes) -> bool:
    """It is not if, at its last stride, it would have run the length of its solid several times."""
    if (
        PHASE and lobes.phase.chance > 0.0
    ):  # Light comes out of a cloud, but not of an endless haze.
        return holder_of(path.inside) != NONE
    if SOLIDS and not is_outside(path.inside):
        solid = media.solids[path.inside.upper.a]
        if path.depth * path.hit.distance > _LAPS * solid.length:
            return False
    return sharp_chance(lobes, SHARP_WIDTH) > 0.5
