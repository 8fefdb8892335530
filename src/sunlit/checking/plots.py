"""Figures of a check's findings. Only this module needs matplotlib."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure, SubFigure

from sunlit.checking.chi_square import Fit
from sunlit.checking.directions import Array, angles_of
from sunlit.checking.findings import Albedos, Culprits, Finding, Pairs

_CHANNELS = {"red": ("#d1352b", "-"), "green": ("#2f9e44", "--"), "blue": ("#1c64d1", ":")}
_SQUARE = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
_FAULT = "#d1352b"
_MAX_DOTS = 4000
_DECADES = 1e3  # The range of densities that a map shows, at the most.


def plot(headline: str, findings: Sequence[Finding]) -> Figure:
    """A row for each finding."""
    figure = Figure(figsize=(10, 0.5 + 3.6 * len(findings)), dpi=100, layout="constrained")
    figure.suptitle(headline, fontweight="bold", parse_math=False)
    rows: Any = figure.subfigures(max(1, len(findings)), 1, squeeze=False)
    for row, finding in zip(rows[:, 0], findings, strict=False):
        title = f"{finding.test.capitalize()}: {finding.summary} ({finding.where})"
        row.suptitle(textwrap.fill(title, 120), fontsize=10, parse_math=False)
        match finding.evidence:
            case Albedos() as albedos:
                _plot_albedos(row.subplots(), albedos)
            case Pairs() as pairs:
                _plot_pairs(row, pairs)
            case Culprits(directions):
                _plot_culprits(row.subplots(), directions)
            case Fit() as fit:
                _plot_fit(row, fit)
    return figure


def _plot_albedos(axes: Axes, albedos: Albedos) -> None:
    top = 1.15 * max(1, albedos.shares.max())
    axes.axhspan(1, top, color=_FAULT, alpha=0.08, label="more than arrives")
    axes.axhline(1, color="grey", linewidth=1)
    for shares, (name, (color, style)) in zip(albedos.shares.T, _CHANNELS.items(), strict=True):
        axes.plot(albedos.angles, shares, style, color=color, marker=".", label=name)
    axes.set(xlim=(0, 90), ylim=(0, top), ylabel="share of light returned")
    axes.set_xlabel("view's angle from the normal (°)")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _plot_pairs(row: SubFigure, pairs: Pairs) -> None:
    scatter, by_angle = row.subplots(1, 2)
    floor = max(pairs.first.max(), pairs.second.max()) * 1e-6
    first = np.maximum(pairs.first, floor)
    second = np.maximum(pairs.second, floor)
    ends = min(first.min(), second.min()) / 1.5, max(first.max(), second.max()) * 1.5
    scatter.plot(ends, ends, color="grey", linewidth=1, label="equal")
    scatter.scatter(first, second, s=4, alpha=0.5)
    scatter.set(xscale="log", yscale="log", xlabel=pairs.names[0], ylabel=pairs.names[1])
    scatter.legend(frameon=False)
    by_angle.axhline(1, color="grey", linewidth=1)
    by_angle.scatter(np.degrees(angles_of(pairs.lights)[:, 0]), second / first, s=4, alpha=0.5)
    low, high = np.quantile(second / first, [0.01, 0.99])
    by_angle.set(ylim=(min(0.9, 0.9 * low), max(1.1, 1.1 * high)))
    by_angle.set(xlabel="light's angle from the normal (°)", ylabel=" / ".join(pairs.names[::-1]))


def _plot_culprits(axes: Axes, directions: Array) -> None:
    polar, azimuth = np.degrees(angles_of(directions[:: 1 + len(directions) // _MAX_DOTS])).T
    axes.scatter(azimuth, polar, s=4, color=_FAULT)
    axes.axhline(90, color="grey", linewidth=1)
    axes.set(xlim=(0, 360), ylim=(180, 0), xlabel="azimuth (°)")
    axes.set_ylabel("light's angle from the normal (°)")


def _plot_fit(row: SubFigure, fit: Fit) -> None:
    drawn, claimed, difference = row.subplots(1, 3, sharex=True, sharey=True)
    polar = fit.corners[:, 0]
    samples_per_density = fit.count * fit.sizes[:, 1]
    samples_per_density *= np.cos(polar) - np.cos(polar + fit.sizes[:, 0])
    counts = np.maximum(fit.seen, fit.expected)
    densities = (counts / samples_per_density)[counts >= min(20, counts.max())]
    scale = colors.Normalize(0, densities.max())
    if densities.max() > 30:  # A narrow lobe.
        scale = colors.LogNorm(densities.max() / _DECADES, densities.max(), clip=True)
    _plot_cells(drawn, "density of the samples", fit, fit.seen / samples_per_density, scale)
    cells = _plot_cells(claimed, "density claimed", fit, fit.expected / samples_per_density, scale)
    row.colorbar(cells, ax=[drawn, claimed], label="per steradian")
    reach = max(5, abs(fit.deviations()).max())
    scale = colors.Normalize(-reach, reach)
    cells = _plot_cells(difference, "excess of samples", fit, fit.deviations(), scale, "RdBu_r")
    row.colorbar(cells, ax=difference, label="standard deviations")
    order = np.argsort(-counts)
    bulk = order[: 1 + np.searchsorted(np.cumsum(counts[order]), 0.98 * counts.sum())]
    low = np.degrees(fit.corners[bulk].min(axis=0))
    high = np.degrees((fit.corners + fit.sizes)[bulk].max(axis=0))
    drawn.set(xlim=(low[1], high[1]), ylim=(high[0], low[0]))
    drawn.set_ylabel("light's angle from the normal (°)")


def _plot_cells(
    axes: Axes, title: str, fit: Fit, values: Array, scale: colors.Normalize, tones: str = "viridis"
) -> PolyCollection:
    outlines: Any = np.degrees(fit.corners[:, None] + _SQUARE * fit.sizes[:, None])[..., ::-1]
    cells = PolyCollection(outlines, array=values, norm=scale, cmap=tones, antialiased=False)
    axes.add_collection(cells)
    axes.set_title(title, fontsize=10)
    axes.set_xlabel("azimuth (°)")
    return cells
