"""Libraries that only some users install."""

import importlib.util
import platform
import sys

from sunlit.errors import SceneError

NOT_ON_ARM_LINUX = "lib3mf", "opengl_basisu", "pyoidn"
"""The extras leave these out there, so that the rest installs."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Name the extra if one of its modules is missing. Nothing is imported."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    is_arm_linux = sys.platform == "linux" and platform.machine() == "aarch64"
    for module in missing:
        if is_arm_linux and module in NOT_ON_ARM_LINUX:
            raise SceneError(f"{purpose} needs {module}, which has no wheel for Linux on arm64")
    if missing:
        raise SceneError(f'{purpose} needs the extra "{extra}": pip install "sunlit[{extra}]"')
