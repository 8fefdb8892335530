"""Ways to look at a loaded model."""

import io
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from PIL import Image

import sunlit
from support.scenes import camera

SAMPLES = Path(__file__).with_name("samples")


def placed(mesh):
    return mesh.positions @ mesh.to_world[:3, :3].T + mesh.to_world[:3, 3]


def corners(mesh):
    return placed(mesh)[mesh.triangles]


def areas(mesh):
    """Each triangle's area as seen from +Z, negative if it faces away."""
    a, b, c = corners(mesh).transpose(1, 0, 2)
    return np.cross(b - a, c - a)[:, 2] / 2


def named(scene, name):
    return next(each for each in scene.objects if each.name == name)


def facing(x, y, width, size=(24, 24), z=30):
    """An orthographic camera that looks along Z at (x, y)."""
    return camera((x, y, z), (x, y, 0), size=size, ortho_width=width)


def shot(scene, view, spp=8, passes=(), radiance=1):
    """A render in even, white light."""
    lit = replace(scene, camera=view, environment=sunlit.Environment(radiance))
    result = sunlit.render(lit, spp=spp, passes=passes, device="cpu", threads=1)
    assert result.stats.nonfinite_samples == 0
    return result


def encoded(pixels, kind="png"):
    stream = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(stream, kind, lossless=True)
    return stream.getvalue()


def edits(content, junk):
    """Copies of `content` with a few stretches replaced, or cut short."""
    pieces = st.binary(max_size=4) | st.sampled_from(junk)
    changes = st.lists(
        st.tuples(st.integers(0, len(content)), st.integers(0, 4), pieces), max_size=3
    )

    def apply(changes, end):
        damaged = bytearray(content)
        for start, length, piece in changes:
            damaged[start : start + length] = piece
        return bytes(damaged[:end])

    return st.builds(apply, changes, st.none() | st.none() | st.integers(0, len(content)))


def assert_loads_or_is_refused(path):
    """Only a scene, or a `SceneError` that names a file beside the model, may come out."""
    with warnings.catch_warnings(action="ignore", category=sunlit.SceneWarning):
        try:
            outcome = sunlit.load(path)
        except sunlit.SceneError as error:
            outcome = str(error)
    assert outcome.startswith(str(path.parent)) if isinstance(outcome, str) else outcome.objects


def damaged_copies(content, count, junk=(b"-1", b"1e99", b"nan", b"\xff\xff\xff\x7f", b"\0")):
    """Seeded copies with a few bytes changed, dropped or put in."""
    random = np.random.default_rng(0)
    for _ in range(count):
        damaged = bytearray(content)
        for _ in range(random.integers(1, 4)):
            start = random.integers(len(content))
            piece = junk[random.integers(len(junk))] if random.random() < 0.5 else random.bytes(1)
            length = len(piece) if random.random() < 0.7 else random.integers(8)
            damaged[start : start + length] = piece
        yield bytes(damaged)


def assert_same_points(first, second, tolerance):
    distances = np.linalg.norm(first.reshape(-1, 1, 3) - second.reshape(1, -1, 3), axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < tolerance
