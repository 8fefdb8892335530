"""Errors as the page and the console state them."""

import traceback
from pathlib import Path

from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, ShaderError

_LONGEST = 4000
_MACHINERY = Path(__file__).parents[1], Path(traceback.__file__).parent


def describe(error: BaseException) -> str:
    """With the lines of the user's own code that led to it, unless it names its place."""
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if _is_users(each.filename)
    ]
    if isinstance(error, ShaderError):
        frames = []
    text = "".join(traceback.format_exception_only(error))
    if isinstance(error, SceneError | ShaderError | DeviceError | OSError):
        text = str(error)
    return ("".join(traceback.format_list(frames)) + text).rstrip()[-_LONGEST:]


def is_exit(error: BaseException) -> bool:
    """Python stops all pools of threads before `atexit` lets a viewer close."""
    return isinstance(error, RuntimeError) and str(error).startswith("cannot schedule new futures")


def _is_users(file: str) -> bool:
    return not file.startswith("<") and not any(map(Path(file).is_relative_to, _MACHINERY))
