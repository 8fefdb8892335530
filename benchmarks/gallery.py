"""A hall of painted panels, with more textures than most machines have memory.

Each panel has a colour, a normal and a roughness map of its own, with detail down to the texel.
Some are next to the camera and some at the far end, and most of the light has bounced among them.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

import sunlit

MAPS = "color", "normal", "roughness"
_HALF_WIDTH = 1.5
_HEIGHT = 3.0
_BAY = 3.0


def make_files(folder: Path, panels: int, size: int, suffix: str) -> list[dict[str, Path]]:
    """Each panel's files. Those that are there already are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    sets = [
        {kind: folder / f"{kind}-{size}-{panel:03}{suffix}" for kind in MAPS}
        for panel in range(panels)
    ]
    for panel, files in enumerate(sets):
        for kind, path in files.items():
            if not path.exists():
                _write(path, _pixels(kind, panel, size))
    return sets


def gallery(sets: list[dict[str, Path]], width: int, height: int) -> sunlit.Scene:
    """Four panels make a bay: its floor, two walls and ceiling. Every other bay has a lamp."""
    objects = []
    for panel, files in enumerate(sets):
        material = sunlit.Principled(
            base_color=sunlit.ImageTexture(files["color"]),
            roughness=sunlit.ImageTexture(files["roughness"]),
            normal_map=sunlit.ImageTexture(files["normal"]),
        )
        objects.append(_quad(_corners(*divmod(panel, 4)), material=material))
    for bay in range(0, -(-len(sets) // 4), 2):
        lamp = _corners(bay, 3) * (0.2, 0.98, 0.2) - (0, 0, 0.8 * _BAY * (bay + 0.5))
        objects.append(_quad(lamp, light=sunlit.AreaLight(50.0)))
    to_world = sunlit.look_at((0.7, 1.2, -0.2), (-0.4, 1.3, -6.0), (0, 1, 0))
    camera = sunlit.Camera(to_world=to_world, fov=75, width=width, height=height)
    return sunlit.Scene(objects, camera)


def _corners(bay: int, side: int) -> NDArray[np.float64]:
    section = [(-_HALF_WIDTH, 0), (_HALF_WIDTH, 0), (_HALF_WIDTH, _HEIGHT), (-_HALF_WIDTH, _HEIGHT)]
    edge = (0, 1, 3, 2)[side]
    first = section[edge]
    second = section[(edge + 1) % 4]
    near = -bay * _BAY
    return np.array(
        [(*first, near), (*second, near), (*second, near - _BAY), (*first, near - _BAY)]
    )


def _quad(corners: NDArray[np.float64], **looks: Any) -> sunlit.Mesh:
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    return sunlit.Mesh(corners, np.array([(0, 1, 2), (0, 2, 3)]), uvs=uvs, **looks)


def _pixels(kind: str, panel: int, size: int) -> NDArray[np.uint8]:
    random = np.random.default_rng([panel, MAPS.index(kind)])

    def field(slope: float) -> NDArray[np.uint8]:
        return np.roll(_fractal(size, slope), random.integers(size, size=2), (0, 1))

    if kind == "roughness":
        return (40 + field(1.2) // 2)[..., None]
    if kind == "normal":
        across, up = (96 + field(0.8) // 4 for _ in range(2))
        return np.dstack([across, up, np.full_like(up, 250)])
    stops = random.uniform(110, 245, (3, 8))
    palette = np.array([np.interp(np.arange(256), np.linspace(0, 255, 8), each) for each in stops])
    return palette.T.astype(np.uint8).take(field(1.3), axis=0)


@functools.cache
def _fractal(size: int, slope: float) -> NDArray[np.uint8]:
    """Noise whose amplitude falls as this power of its frequency."""
    white = np.random.default_rng(size).standard_normal((size, size), np.float32)
    frequencies = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)) + 2 / size
    noise = np.fft.irfft2(np.fft.rfft2(white) * (frequencies**-slope).astype(np.float32))
    shades = 128 + 50 * (noise - noise.mean()) / noise.std()
    return np.asarray(np.clip(shades, 0, 255), np.uint8)


def _write(path: Path, pixels: NDArray[np.uint8]) -> None:
    draft = path.with_stem("draft")
    image = OpenImageIO.ImageBuf(pixels)
    if path.suffix == ".tx":
        config = OpenImageIO.ImageSpec()
        config.attribute("compression", "zip:1")
        config.attribute("maketx:hash", 0)
        mode = OpenImageIO.MakeTxTexture
        is_written = OpenImageIO.ImageBufAlgo.make_texture(mode, image, str(draft), config)
    else:
        is_written = image.write(str(draft))
    if not is_written:
        raise OSError(f"{path}: {OpenImageIO.geterror() or image.geterror()}")
    draft.replace(path)
