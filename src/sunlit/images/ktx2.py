"""KTX2 files in Basis Universal's ETC1S or UASTC, which OpenImageIO does not read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.extras import require_extra
from sunlit.files.sources import UnreadableFileError, blaming, excerpt
from sunlit.images.header import ImageHeader, check_size

START = b"\xabKTX 20\xbb\r\n\x1a\n"


def read_header(data: bytes, name: Path) -> ImageHeader:
    with _opened(data, name) as texture:
        channels = 4 if texture.has_alpha else 3
        return ImageHeader(texture.width, texture.height, channels, np.dtype(np.uint8))


def read_pixels(data: bytes, name: Path) -> NDArray[Any]:
    """The largest level of the first picture."""
    with _opened(data, name) as texture:
        pixels = texture.transcode("rgba8").data
        return np.ascontiguousarray(pixels if texture.has_alpha else pixels[..., :3])


@contextmanager
def _opened(data: bytes, name: Path) -> Iterator[Any]:
    with blaming(name):
        require_extra("models", "reading KTX2", "opengl_basisu")
    import opengl_basisu

    try:
        texture = opengl_basisu.open(data)
        check_size(name, texture.width, texture.height)
        yield texture
    except opengl_basisu.UnsupportedError:
        raise UnreadableFileError(name, "of KTX2, only ETC1S and UASTC are supported") from None
    except opengl_basisu.BasisuError as error:
        raise UnreadableFileError(name, f"a damaged image ({excerpt(str(error))})") from None
