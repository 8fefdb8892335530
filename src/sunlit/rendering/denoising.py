"""Denoising with Open Image Denoise."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sunlit.devices.base import DeviceError
from sunlit.extras import require_extra
from sunlit.rendering.result import Result

Guides: TypeAlias = Mapping[str, NDArray[np.float32]]

_REACH = 4  # In pixels.
_FAINT_TO_DEEP = 0.05, 0.2


def require() -> None:
    require_extra("denoise", "denoising", "pyoidn")


def denoised(result: Result, guides: Guides, has_soft_alpha: bool) -> Result:
    """Shadows and glass make a soft alpha. Where all around is clear or opaque, it stays exact."""
    if page := result.page:
        return denoised(result.lifted(), guides, has_soft_alpha).over(page.color)
    rgb = denoise(result.rgb, guides["albedo"], guides["normal"])
    alpha = result.alpha
    if alpha is None:
        return replace(result, rgb=rgb)
    if has_soft_alpha:
        is_soft = _anywhere_near(alpha > 0) & _anywhere_near(alpha < 1)
        alpha = np.where(is_soft, _denoised_alpha(alpha, guides), alpha)
    rgb[(result.alpha == 0) & ~result.rgb.any(axis=2)] = 0  # No light bleeds onto the bare page.
    return replace(result, rgb=rgb, alpha=alpha)


def _denoised_alpha(alpha: NDArray[np.float32], guides: Guides) -> NDArray[np.float32]:
    """The network removes bright specks, and keeps edges where the albedo has them.

    So a faint shadow is denoised as if it were light, and a deep one as a lit white page.
    """
    faint = _denoised_grey(alpha, guides["albedo"], guides["normal"])
    page = _as_grey((1 - guides["coverage"]).clip(0))
    deep = 1 - _denoised_grey(1 - alpha, page, guides["normal"])
    depth = np.interp(faint, _FAINT_TO_DEEP, (0, 1))
    return np.asarray(faint + depth * (deep - faint), np.float32)


def _denoised_grey(
    shares: NDArray[np.float32], albedo: NDArray[np.float32], normal: NDArray[np.float32]
) -> NDArray[np.float32]:
    return np.asarray(denoise(_as_grey(shares), albedo, normal).mean(axis=2).clip(0, 1))


def _as_grey(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.repeat(values[..., None], 3, axis=2)


def _anywhere_near(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    for axis in range(2):
        padded = np.pad(marks, [(_REACH * (each == axis),) * 2 for each in range(2)])
        marks = np.asarray(sliding_window_view(padded, 2 * _REACH + 1, axis).any(axis=2))
    return marks


def denoise(
    rgb: NDArray[np.float32], albedo: NDArray[np.float32], normal: NDArray[np.float32]
) -> NDArray[np.float32]:
    import pyoidn

    images = {"color": np.maximum(rgb, 0), "albedo": albedo, "normal": normal, "output": rgb.copy()}
    with pyoidn.Device() as device:
        device.commit()
        with pyoidn.Filter(device, "RT") as network:
            for name, pixels in images.items():
                network.set_image(name, pixels, pyoidn.OIDN_FORMAT_FLOAT3)
            network.set_bool("hdr", True)  # For alpha too: the other network keeps coarse noise.
            network.commit()
            network.execute()
        if error := device.get_error():
            raise DeviceError(f"Open Image Denoise failed: {error}")
    return images["output"]
