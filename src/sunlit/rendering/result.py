"""What a render gives back."""

import json
import os
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.destinations import check_destination
from sunlit.images import flow
from sunlit.images.pages import Page
from sunlit.images.views import better_exposure, brighter_exposure, to_bytes
from sunlit.images.writing import check_writable, is_linear, write_image
from sunlit.rendering.passes import exr_channels
from sunlit.scene import checks
from sunlit.scene.camera import Camera
from sunlit.scene.scene import VIEWS

MAX_EXPOSURE = 60


@dataclass(frozen=True)
class Stats:
    """Figures on one render. `spp` is the mean number of samples in a pixel."""

    device: str
    width: int
    height: int
    spp: float
    paths: int
    rays: int
    nonfinite_samples: int
    load_seconds: float
    compile_seconds: float
    render_seconds: float

    def naming(self, devices: Iterable[str]) -> "Stats":
        """With those among the `devices` that it does not name yet."""
        others = (each for each in dict.fromkeys(devices) if each not in self.device)
        return replace(self, device="; ".join([self.device, *others]))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A picture, which shows itself in Jupyter.

    `rgb` is (height, width, 3) linear Rec.709, with the top row first. A transparent render also
    has an `alpha`, by which `rgb` is premultiplied. `passes` holds the data passes that were asked
    for, and `names` gives the name of each ID in "id.object" and "id.material". `checkpoint_failed`
    tells that the checkpoint could not be brought up to date. With a background, `rgb` has
    that in it, and `page` says where. As an array, a result is its `rgb`.
    """

    rgb: NDArray[np.float32]
    stats: Stats
    camera: Camera
    view: str = "srgb"
    alpha: NDArray[np.float32] | None = None
    passes: dict[str, NDArray[Any]] = field(default_factory=dict)
    names: dict[str, dict[int, str]] = field(default_factory=dict)
    checkpoint_failed: bool = False
    page: Page | None = None

    def image(self, *, view: str | None = None, exposure: float = 0) -> NDArray[np.uint8]:
        """The RGB or RGBA bytes that `save` would put in a PNG, as for Matplotlib's `imshow`."""
        return to_bytes(self.rgb, self.alpha, *self._display(view, exposure), self.page)

    def over(self, background: checks.Color) -> Self:
        """A transparent render, laid on a colour."""
        if self.alpha is None:
            raise SceneError("only a transparent render can be laid on a background")
        page = Page(checks.color(1)("background", background), self.alpha)
        return replace(self, rgb=self.rgb + page.light(), alpha=None, page=page)

    def lifted(self) -> Self:
        """The transparent render that was laid on its background, or itself if it has none."""
        if self.page is None:
            return self
        return replace(self, rgb=self.rgb - self.page.light(), alpha=self.page.cover, page=None)

    def save(
        self, path: str | os.PathLike[str], *, view: str | None = None, exposure: float = 0
    ) -> None:
        """Write EXR, PNG, JPEG or PPM, by the extension. An old file is replaced atomically.

        EXR holds the linear values and the passes. The others are encoded through `view` ("srgb",
        "agx", "neutral", "aces" or "linear") after `exposure`, in stops. A `.flo` file holds just
        the pass "flow".
        """
        file = Path(path)
        if file.suffix.lower() == flow.SUFFIX:
            if "flow" not in self.passes:
                raise SceneError(f"cannot write {file}: the render has no pass flow")
            check_destination(file)
            flow.write_flow(file, self.passes["flow"], self.passes["flow.valid"])
            return
        view, exposure = self._display(view, exposure)
        check_writable(file)
        tables = {f"sunlit:{name}": json.dumps(table) for name, table in self.names.items()}
        write_image(
            file, self.rgb, self.alpha, view=view, exposure=exposure, page=self.page,
            channels=exr_channels(self.passes), metadata=tables,
        )  # fmt: skip
        if is_linear(file):
            return
        exposed = self.lifted().rgb
        if (stops := brighter_exposure(exposed, view, exposure)) is not None:
            cause = f"{file} is too faint for 8 bits; try --exposure {min(stops, MAX_EXPOSURE)}"
            warnings.warn(f"the picture is black: {cause}", SceneWarning, 2)
        elif (stops := better_exposure(exposed, view, exposure)) is not None:
            warnings.warn(f"most of {file} is clipped; try --exposure {stops}", SceneWarning, 2)

    def _display(self, view: str | None, exposure: float) -> tuple[str, float]:
        view = checks.one_of(VIEWS)("view", view or self.view)
        return view, checks.number(-MAX_EXPOSURE, MAX_EXPOSURE)("exposure", exposure)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.rgb, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Result {self.stats.width}x{self.stats.height}, {self.stats.spp:g} spp>"

    def _repr_png_(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "picture.png"
            write_image(file, self.rgb, self.alpha, view=self.view, page=self.page)
            return file.read_bytes()
