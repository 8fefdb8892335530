"""The performance page's figures."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from benchmarks import scenes
from benchmarks.measurements import Measurement

_COLUMNS = 4
_CROP = 64


def plot_errors(curves: dict[str, dict[str, list[Measurement]]], path: Path) -> None:
    rows = math.ceil(len(curves) / _COLUMNS)
    figure = Figure(figsize=(2.7 * _COLUMNS, 2.6 * rows), layout="constrained")
    panels = figure.subplots(rows, _COLUMNS, squeeze=False).ravel()
    for axes, (scene, by_renderer) in zip(panels, curves.items(), strict=False):
        for name, points in by_renderer.items():
            times = [each.seconds for each in points]
            axes.loglog(times, [each.variance for each in points], "o-", markersize=3, label=name)
        axes.set(title=scene, xlabel="seconds")
        axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    figure.supylabel("relative variance")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=80)


def crop_pairs(
    pairs: dict[str, tuple[NDArray[np.float32], NDArray[np.float32]]], path: Path
) -> None:
    """Mitsuba above and Sunlit below, where the two together are farthest from the reference."""
    figure = Figure(figsize=(1.6 * len(pairs), 3.5), layout="constrained")
    panels = figure.subplots(2, len(pairs), squeeze=False)
    for column, (scene, pictures) in zip(panels.T, pairs.items(), strict=True):
        reference = _shown(scenes.reference_of(scene))
        errors = sum(np.abs(_shown(each) - reference).sum(axis=2) for each in pictures)
        totals = sliding_window_view(errors, (_CROP, _CROP))[::8, ::8].sum(axis=(2, 3))
        top, left = (8 * each for each in np.unravel_index(totals.argmax(), totals.shape))
        for axes, picture in zip(column, pictures, strict=True):
            axes.imshow(_shown(picture)[top:, left:][:_CROP, :_CROP], interpolation="nearest")
            axes.set(xticks=[], yticks=[])
        column[0].set_title(scene)
    panels[0, 0].set_ylabel("Mitsuba")
    panels[1, 0].set_ylabel("Sunlit")
    figure.savefig(path, dpi=100, pil_kwargs={"quality": 92})


def _shown(picture: NDArray[np.float32]) -> NDArray[np.float32]:
    return picture.clip(0, 1) ** (1 / 2.2)
