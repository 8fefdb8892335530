"""The hardware that runs the kernels, behind the interface in `base`.

This file imports no device, so that a process which only asks the `drivers` starts quickly.
"""

import functools
import re
from typing import TYPE_CHECKING

from sunlit.errors import FieldError

if TYPE_CHECKING:
    from sunlit.devices.base import Device


def check_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu(:bvh)?|opencl(:[0-9]{1,4})?", str(name)):
        raise FieldError("device", "auto, cpu, cpu:bvh, opencl or opencl:N", repr(name))


@functools.cache
def open_device(name: str, threads: int | None) -> "Device":
    from sunlit.devices.base import DeviceError
    from sunlit.devices.cpu import CpuDevice

    if name in ("cpu", "cpu:bvh"):
        return CpuDevice(threads, use_embree=name == "cpu")
    check_name(name)
    from sunlit.devices.opencl import OpenClDevice
    from sunlit.devices.opencl_runtime import NO_PLATFORM, find_devices

    devices = find_devices()
    index = int(name.partition(":")[2] or 0)
    if not devices:
        raise DeviceError(NO_PLATFORM)
    if index >= len(devices):
        raise FieldError("device", f"at most opencl:{len(devices) - 1} (see sunlit devices)", name)
    return OpenClDevice(devices[index])
