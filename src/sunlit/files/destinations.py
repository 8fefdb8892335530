"""Finding out early whether a result can be saved."""

import os
from collections.abc import Collection
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.files.atomic import new_draft


def check_destination(path: Path) -> None:
    """Raise `SceneError` if replacing `path` is bound to fail. Changes no file."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise SceneError(f"cannot write {path}: it is a folder")
        if not target.parent.is_dir():
            raise SceneError(f"cannot write {path}: the folder {target.parent} does not exist")
        if target.exists() and not target.is_file():
            raise SceneError(f"cannot write {path}: it is not a regular file")
        if target.exists() and not os.access(target, os.W_OK):
            raise SceneError(f"cannot write {path}: the file is read-only")
        new_draft(target).unlink()  # Not `tempfile`: see `scratch_file`.
    except OSError as error:
        raise SceneError(f"cannot write {path}: {error.strerror}") from None


def check_not_inputs(outputs: Collection[Path], inputs: Collection[Path]) -> None:
    """A model and its texture often share a name, which is also the default picture's."""
    for output in outputs:
        if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
            raise SceneError(
                f"cannot write {output}: it is one of the inputs; name another with -o"
            )
