"""Denoising with Open Image Denoise."""

import importlib.util

import numpy as np
from numpy.typing import NDArray

from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError


def require() -> None:
    if importlib.util.find_spec("pyoidn") is None:
        raise SceneError('denoising needs Sunlit\'s extra "denoise": pip install pyoidn')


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
            network.set_bool("hdr", True)
            network.commit()
            network.execute()
        if error := device.get_error():
            raise DeviceError(f"Open Image Denoise failed: {error}")
    return images["output"]
