import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from sunlit.images.video import write_video

COLORS = [(200, 30, 40), (20, 180, 60), (30, 40, 220), (0, 0, 0), (255, 255, 255), (90, 90, 90)]


def pictures(folder, colors, size=(33, 17)):
    paths = [folder / f"{number}%d.png" for number in range(len(colors))]
    for path, color in zip(paths, colors, strict=True):
        Image.new("RGBA"[: len(color)], size, color).save(path)
    return paths


def gif_frames(path):
    with Image.open(path) as gif:
        return [
            (np.array(f.convert("RGBA")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]


def test_an_mp4_has_the_colours_the_tags_and_the_rate(tmp_path):
    write_video(path := tmp_path / "a:b.mp4", pictures(tmp_path, COLORS), 30000 / 1001)
    with av.open(f"file:{path}") as file:
        [stream] = file.streams
        planes = [frame.to_ndarray().astype(float) for frame in file.decode(stream)]
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 34, 18)
        assert (codec.colorspace, codec.color_primaries, codec.color_trc) == (1, 1, 13)
        assert float(stream.average_rate) == pytest.approx(30000 / 1001)
    for plane, color in zip(planes, np.divide(COLORS, 255), strict=True):
        luma = color @ (0.2126, 0.7152, 0.0722)  # BT.709, in its limited range.
        assert np.abs(plane[:18] - (16 + 219 * luma)).max() < 2
        assert abs(plane[-1, -1] - (128 + 224 * (color[0] - luma) / 1.5748)) < 2
    content = path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")  # It plays while it downloads.


def test_a_gif_has_the_colours_and_keeps_time(tmp_path):
    write_video(path := tmp_path / "a.gif", pictures(tmp_path, COLORS), 24)
    frames = gif_frames(path)
    assert [milliseconds for _, milliseconds in frames] == [40, 40, 40, 50, 40, 40]
    for (rgba, _), color in zip(frames, COLORS, strict=True):
        assert rgba.shape == (17, 33, 4)
        assert np.abs(rgba[..., :3].mean(axis=(0, 1)) - color).max() < 2


def test_a_gif_drops_frames_rather_than_run_slowly(tmp_path):
    write_video(path := tmp_path / "a.gif", pictures(tmp_path, COLORS), 100)
    assert [milliseconds for _, milliseconds in gif_frames(path)] == [20] * 3


def test_what_is_clear_in_a_gif_does_not_show_the_last_frame(tmp_path):
    paths = pictures(tmp_path, [(0, 0, 0, 0)] * 3)
    for number, each in enumerate(paths):
        with Image.open(each) as image:
            image.paste((0, 0, 0, 128), (8 * number, 0, 8 * number + 8, 17))
            image.save(each)
    write_video(path := tmp_path / "a.gif", paths, 10)
    for number, (rgba, _) in enumerate(gif_frames(path)):
        assert np.flatnonzero(rgba[0, :, 3]).tolist() == [*range(8 * number, 8 * number + 8)]
        assert abs(int(rgba[0, 8 * number, 0]) - 127) < 2
