"""Libraries that only some users install."""

import importlib.util

from sunlit.errors import SceneError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Name the extra if one of its modules is missing. Nothing is imported."""
    if any(importlib.util.find_spec(module) is None for module in modules):
        raise SceneError(f'{purpose} needs the extra "{extra}": pip install "sunlit[{extra}]"')
