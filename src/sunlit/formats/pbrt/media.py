"""The media that MediumInterface puts around the camera and on the two sides of shapes."""

import functools
from typing import Any

from sunlit.files.sources import Location
from sunlit.formats.pbrt.definitions import Reference
from sunlit.formats.pbrt.fillings import read_medium
from sunlit.formats.pbrt.library import Library
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.pbrt.settings import Settings
from sunlit.scene.media import Filling, Medium

_VACUUM = Medium()


class Media:
    def __init__(self, library: Library, settings: Settings) -> None:
        self._library = library
        self._settings = settings
        self._warn_once = functools.cache(Location.warn)

    def named(self, reference: Reference | None) -> Filling | None:
        if reference is None:
            return None
        if blind := self._settings.blind_integrator:
            cause = f'the media are left out, as {named(blind.kind)} ignores them; use "volpath"'
            self._warn_once(blind.location, cause)
            return None
        found = self._library.find("medium", *reference, self._library.names.now)
        made: Filling = self._library.make(
            found, lambda its: read_medium(found, its, self._settings.gain)
        )
        return made

    def sides(self, media: tuple[Reference | None, Reference | None] | None) -> dict[str, Any]:
        """A mesh's `interior` and `exterior`, if it has either."""
        inside, outside = map(self.named, media or (None, None))
        if inside is None and outside is None:
            return {}
        return {"interior": inside or _VACUUM, "exterior": outside or _VACUUM}
