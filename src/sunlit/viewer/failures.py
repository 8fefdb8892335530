"""Errors as the page and the console state them."""

import traceback
from pathlib import Path

from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, ShaderError

_LONGEST = 4000
_HEADING = "Traceback (most recent call last):\n"
_MACHINERY = Path(__file__).parents[1], Path(traceback.__file__).parent


def describe(error: BaseException) -> str:
    """With the lines of the user's own code that led to it, unless it names its place."""
    frames = [] if isinstance(error, ShaderError) else _users_frames(error)
    text = "".join(traceback.format_exception_only(error))
    if isinstance(error, SceneError | ShaderError | DeviceError | OSError):
        text = str(error)
    if frames:
        text = "".join([_HEADING, *traceback.format_list(frames), text])
    return text.rstrip()[-_LONGEST:]


def users_files(error: Exception) -> list[Path]:
    """Those in which it may be mended."""
    names = [each.filename for each in _users_frames(error)]
    if isinstance(error, SyntaxError) and error.filename:
        names.append(error.filename)
    return [*map(Path, names)]


def is_exit(error: BaseException) -> bool:
    """Python stops all pools of threads before `atexit` lets a viewer close."""
    return isinstance(error, RuntimeError) and str(error).startswith("cannot schedule new futures")


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [each for each in traceback.extract_tb(error.__traceback__) if _is_users(each.filename)]


def _is_users(file: str) -> bool:
    return not file.startswith("<") and not any(map(Path(file).is_relative_to, _MACHINERY))
