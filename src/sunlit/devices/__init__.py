"""The hardware that runs the kernels, behind the interface in `base`."""

from sunlit.devices.base import Device
from sunlit.devices.cpu import CpuDevice
from sunlit.scene.errors import FieldError


def open_device(name: str, threads: int | None) -> Device:
    """The device that a user's name stands for."""
    if name in ("auto", "cpu"):
        return CpuDevice(threads)
    raise FieldError("device", "auto or cpu", repr(name))
