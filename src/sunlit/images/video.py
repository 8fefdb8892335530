"""MP4 and GIF files from pictures, through PyAV."""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.extras import require_extra
from sunlit.files.atomic import replacing

SUFFIXES = ".mp4", ".gif"

# As ITU-T H.273 numbers them. Players that heed the transfer then show the PNGs' own brightness.
_BT709 = 1
_SRGB_TRANSFER = 13
_LIMITED_RANGE = 1
_QUALITY = "17"
_FAINTEST = 8  # A pixel of a GIF is clear up to this alpha, of 255.
_TICKS = 100  # A GIF counts in hundredths of a second.
_FASTEST_GIF = 50  # Browsers show a faster one at 10 frames a second.


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def require() -> None:
    require_extra("video", "writing MP4 or GIF", "av")


def write_video(path: Path, pictures: Sequence[Path], fps: float) -> None:
    """From PNG files. A failure raises `OSError`, and leaves any old file as it was."""
    import av

    with replacing(path) as draft:
        write = _write_mp4 if path.suffix.lower() == ".mp4" else _write_gif
        try:
            write(f"file:{draft}", pictures, fps)
        except av.FFmpegError as error:
            raise OSError(f"cannot write {path}: {error.strerror}") from None


def _write_mp4(name: str, pictures: Sequence[Path], fps: float) -> None:
    """H.264 in 4:2:0, which every player takes. Its sides are even, so an odd one is repeated."""
    import av

    rate = Fraction(fps).limit_denominator(1001)
    with av.open(name, "w", "mp4", options={"movflags": "+faststart+write_colr"}) as file:
        stream: Any = file.add_stream("libx264", rate, {"crf": _QUALITY})
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc = _SRGB_TRANSFER
        codec.color_range = _LIMITED_RANGE
        for number, rgba in enumerate(_on_white(pictures)):
            height, width, _ = rgba.shape
            even = np.pad(rgba[..., :3], [(0, height % 2), (0, width % 2), (0, 0)], "edge")
            if number == 0:
                codec.height, codec.width, _ = even.shape
            frame: Any = av.VideoFrame.from_ndarray(even, "rgb24")
            frame = frame.reformat(
                codec.width, codec.height, "yuv420p", dst_colorspace="ITU709",
                dst_color_range=_LIMITED_RANGE,
            )  # fmt: skip
            frame.pts = number
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def _write_gif(name: str, pictures: Sequence[Path], fps: float) -> None:
    """With one palette for all frames and an ordered dither, so that nothing flickers."""
    import av

    rate = min(fps, _FASTEST_GIF)
    count = math.ceil(len(pictures) * rate / fps - 1e-9)
    shown = [pictures[int(each * fps / rate + 1e-9)] for each in range(count)]
    ticks = [round(each * _TICKS / rate) for each in range(count + 1)]
    [palette] = _filtered(_frames(shown, ticks), "palettegen", "reserve_transparent=1")
    dither = "dither=bayer:bayer_scale=4"
    options = {"final_delay": str(ticks[-1] - ticks[-2])}
    with av.open(name, "w", "gif", options=options) as file:
        stream: Any = file.add_stream("gif", _TICKS)
        codec = stream.codec_context
        codec.pix_fmt = "pal8"
        codec.time_base = Fraction(1, _TICKS)
        for frame in _filtered(_frames(shown, ticks), "paletteuse", dither, palette):
            if frame.pts == 0:
                codec.width = frame.width
                codec.height = frame.height
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def _filtered(frames: Iterator[Any], name: str, options: str, *others: Any) -> Iterator[Any]:
    """Through one of FFmpeg's filters. Each of the `others` is the one frame of a further input."""
    import av.filter

    first = next(frames)
    graph: Any = av.filter.Graph()
    node = graph.add(name, options)
    sources = []
    for place, each in enumerate([first, *others]):
        size = {"width": each.width, "height": each.height, "format": each.format}
        sources.append(graph.add_buffer(**size, time_base=first.time_base))
        sources[-1].link_to(node, 0, place)
    node.link_to(sink := graph.add("buffersink"))
    graph.configure()
    for source, each in zip(sources[1:], others, strict=True):
        source.push(each)
        source.push(None)
    for frame in itertools.chain([first], frames, [None]):
        sources[0].push(frame)
        while True:
            try:
                yield sink.pull()
            except (av.BlockingIOError, av.EOFError):
                break


def _frames(pictures: Sequence[Path], ticks: Sequence[int]) -> Iterator[Any]:
    import av

    size = None
    for rgba, tick in zip(_on_white(pictures), ticks, strict=False):
        frame: Any = av.VideoFrame.from_ndarray(rgba, "rgba")
        size = size or (frame.width, frame.height)
        frame = frame.reformat(*size, "bgra")
        frame.pts = tick
        frame.time_base = Fraction(1, _TICKS)
        yield frame


def _on_white(pictures: Sequence[Path]) -> Iterator[NDArray[np.uint8]]:
    """RGBA whose colours are as a white page would show them. Alpha is all or nothing."""
    import av

    for picture in pictures:
        decoder: Any = av.CodecContext.create("png", "r")  # A used one would add the last picture.
        [frame] = decoder.decode(av.Packet(picture.read_bytes()))
        rgba = np.array(frame.to_ndarray(format="rgba"))
        if rgba[..., 3].min() < 255:
            cover = rgba[..., 3:] / np.float32(255)
            rgba[..., :3] = np.rint(255 + cover * (rgba[..., :3] - np.float32(255)))
            rgba[..., 3] = np.where(rgba[..., 3] > _FAINTEST, 255, 0)
        yield rgba
