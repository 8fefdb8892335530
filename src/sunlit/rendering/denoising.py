"""Denoising with Open Image Denoise."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sunlit.devices.base import DeviceError
from sunlit.extras import require_extra
from sunlit.rendering.result import Result

_REACH = 4  # In pixels.


def require() -> None:
    require_extra("denoise", "denoising", "pyoidn")


def denoised(
    result: Result, albedo: NDArray[np.float32], normal: NDArray[np.float32], has_soft_alpha: bool
) -> Result:
    """Shadows and glass make a soft alpha. Where all around is clear or opaque, it stays exact."""
    rgb = denoise(result.rgb, albedo, normal)
    alpha = result.page.cover if result.page else result.alpha
    if alpha is None:
        return replace(result, rgb=rgb)
    smooth = alpha
    if has_soft_alpha:
        grey = np.repeat(alpha[..., None], 3, axis=2)
        smooth = denoise(grey, albedo, normal).mean(axis=2).clip(0, 1)
        smooth = np.where(_anywhere_near(alpha > 0) & _anywhere_near(alpha < 1), smooth, alpha)
    # No light bleeds onto the bare page.
    if page := result.page:
        is_bare = (smooth == 0) & (result.rgb == page.light()).all(axis=2)
        rgb[is_bare & (alpha == 0)] = page.color
        return replace(result, rgb=rgb, page=replace(page, cover=smooth))
    rgb[(alpha == 0) & ~result.rgb.any(axis=2)] = 0
    return replace(result, rgb=rgb, alpha=smooth)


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
