"""From a render to the pixels that the page shows."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from sunlit.images.views import to_display
from sunlit.images.writing import is_linear, write_image
from sunlit.rendering.result import Result
from sunlit.scene.color import decode_srgb
from sunlit.viewer.look import Display

_QUALITY = 88
_FINAL_QUALITY = 96
_HIGHLIGHT = np.array([246, 180, 75])
_PIXELS_FOR_A_LINE = 480  # The outline is a pixel wide for each so many across the picture.
_SQUARES = 60  # Across a transparent picture.
_SQUARE_GREYS = np.array([0.035, 0.06], np.float32)
_HUE_STEPS = np.array([0.8191725, 0.6710436, 0.5497005])  # An R3 sequence: neighbours differ much.


def encode(result: Result, display: Display, selected: int | None, is_final: bool) -> bytes:
    """A JPEG, with an outline around the object of that index."""
    if display.shown in result.passes:
        shown = _false_colors(display.shown, result.passes[display.shown])
    else:
        rgb = _over_squares(result, display.exposure)
        shown = to_display(rgb, result.view, display.exposure, result.page)
    pixels = (255 * shown + 0.5).astype(np.uint8, order="C")
    if selected is not None and "id.object" in result.passes:
        _outline(pixels, result.passes["id.object"] == selected + 1)
    quality = _FINAL_QUALITY if is_final else _QUALITY
    return bytes(simplejpeg.encode_jpeg(pixels, quality, colorsubsampling="444"))


def as_file(result: Result, display: Display, suffix: str) -> bytes:
    """An EXR has the picture and the pass that is shown. A PNG has just what is shown."""
    passes = {name: each for name, each in result.passes.items() if name == display.shown}
    names = {name: each for name, each in result.names.items() if name in passes}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"picture.{suffix}"
        if is_linear(file):
            replace(result, passes=passes, names=names).save(file)
        elif passes:
            write_image(file, decode_srgb(_false_colors(display.shown, passes[display.shown])))
        else:
            write_image(
                file,
                result.rgb,
                result.alpha,
                view=result.view,
                exposure=display.exposure,
                page=result.page,
            )
        return file.read_bytes()


def _over_squares(result: Result, exposure: float) -> NDArray[np.float32]:
    if result.alpha is None:
        return result.rgb
    height, width = result.alpha.shape
    rows, columns = (np.arange(side) * _SQUARES // width for side in (height, width))
    squares = _SQUARE_GREYS[(rows[:, None] + columns) % 2] * np.float32(2**-exposure)
    return np.asarray(result.rgb + (squares * (1 - result.alpha))[..., None])


def _false_colors(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """From 0 to 1, and black where nothing is hit."""
    if name == "albedo":
        return to_display(values, "srgb", 0)
    values = np.atleast_3d(values)
    is_hit = np.asarray(values.any(axis=2))
    if name == "normal":
        colors = (1 + values) / 2
    elif name.startswith("id."):
        colors = 0.2 + 0.75 * (values * _HUE_STEPS % 1)
    else:
        sample = values[::4, ::4][is_hit[::4, ::4]]
        low, high = np.percentile(sample, [1, 99], axis=0) if len(sample) else (0, 1)
        colors = (values - low) / np.maximum(high - low, 1e-20)
        if name == "depth":
            colors = np.repeat(1 - 0.9 * colors.clip(0, 1), 3, axis=2)
    return np.asarray(colors.clip(0, 1) * is_hit[..., None])


def _outline(pixels: NDArray[np.uint8], mask: NDArray[np.bool_]) -> None:
    """Bright just outside the object and dark beyond, to show on any ground and hide none of it."""
    wanted = max(mask.shape) / _PIXELS_FOR_A_LINE
    width = max(1, round(wanted))
    around = _grown(mask, width)
    rim = np.ones_like(mask)  # It closes off an object that reaches the picture's edge.
    rim[width:-width, width:-width] = False
    line = np.where(mask, rim, around)
    halo = _grown(around, 1) & ~around
    # A sketch's pixels are large, so there the line is fainter.
    strength = min(1, wanted)
    pixels[halo] = pixels[halo] * (1 - strength / 2)
    pixels[line] = pixels[line] + (0.6 + 0.4 * strength) * (_HIGHLIGHT - pixels[line])


def _grown(mask: NDArray[np.bool_], steps: int) -> NDArray[np.bool_]:
    for _ in range(steps):
        padded = np.pad(mask, 1)
        mask = mask | padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]
    return mask
