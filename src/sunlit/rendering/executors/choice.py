"""From a device's name to an executor on this machine."""

import logging
import os

from sunlit.devices import open_device
from sunlit.devices.base import DeviceError
from sunlit.kernels.transport.view import View
from sunlit.pack.world import PackedScene
from sunlit.rendering.executors.auto.executor import AutoExecutor
from sunlit.rendering.executors.base import Executor
from sunlit.rendering.executors.fallback import FallbackExecutor
from sunlit.rendering.executors.local import LocalExecutor

_log = logging.getLogger(__name__)


def preferred_device() -> str:
    """What "auto" stands for, which may be itself."""
    return os.environ.get("SUNLIT_DEVICE") or "auto"


def open_executor(
    scene: PackedScene, view: View, device: str, threads: int | None,
    earlier: Executor | None = None, local: type[LocalExecutor] = LocalExecutor,
) -> Executor:  # fmt: skip
    """It shares what it can with the one for the `earlier` scene, and keeps to that one's choice.

    `local` runs the devices of this process.
    """

    def fresh(name: str) -> LocalExecutor:
        return local(scene, view, open_device(name, threads))

    def updated(before: LocalExecutor) -> LocalExecutor:
        return local(scene, view, before.device, before)

    def on_cpu() -> LocalExecutor:
        return fresh("cpu")

    if isinstance(earlier, LocalExecutor):
        return updated(earlier)
    if isinstance(earlier, AutoExecutor):
        return AutoExecutor(updated(earlier.cpu), earlier)
    name = preferred_device() if device == "auto" else device
    try:
        if isinstance(earlier, FallbackExecutor):
            return earlier.followed_by(updated, on_cpu)
        if str(name).startswith("opencl"):
            return FallbackExecutor(fresh(name), on_cpu)
    except DeviceError as error:
        if device != "auto":
            raise
        _log.warning("warning: %s\nUsing the CPU instead", error)
        return on_cpu()
    return AutoExecutor(on_cpu()) if name == "auto" else fresh(name)
