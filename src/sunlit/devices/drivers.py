"""Asking this machine's drivers what they have. Any such call may crash or hang its process."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Protocol

from sunlit.devices import open_device

if TYPE_CHECKING:
    from sunlit.devices.base import Device


class Card(NamedTuple):
    """A device as its driver describes it. It is plain data."""

    option: str  # What `--device` calls it.
    title: str
    driver: str  # The versions of its platform and its driver.
    is_gpu: bool
    memory: int


class Drivers(Protocol):
    """It is pickled, and called in a child process."""

    def has_gpu(self) -> bool:
        """It costs far less than the rest."""

    def cards(self) -> list[Card]:
        """The most promising come first."""

    def open(self, card: Card) -> "Device":
        """The same device at each call."""


class OpenClDrivers:
    def has_gpu(self) -> bool:
        import pyopencl as cl

        with suppress(cl.Error):  # There is no platform.
            for platform in cl.get_platforms():
                with suppress(cl.Error):  # It has no GPU.
                    if platform.get_devices(cl.device_type.GPU):
                        return True
        return False

    def cards(self) -> list[Card]:
        from sunlit.devices.opencl_runtime import describe, find_devices, is_gpu  # Slow to import.

        return [
            Card(
                f"opencl:{index}",
                describe(device),
                f"{device.platform.version}, {device.driver_version}",
                is_gpu(device),
                device.global_mem_size,
            )
            for index, device in enumerate(find_devices())
        ]

    def open(self, card: Card) -> "Device":
        return open_device(card.option, None)
