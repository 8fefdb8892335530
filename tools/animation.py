"""The picture of docs/animation.md: python -m tools.animation"""

import numpy as np

import sunlit
from sunlit.images.writing import write_image
from tools.recipes import DOCS, programs_of


def main() -> None:
    code = programs_of("animation")[0]
    scope: dict[str, sunlit.Animation] = {}
    exec(code.partition("sunlit.render_animation")[0], scope)
    frames = sunlit.render_frames(
        scope["bounce"], frames=range(9, 34, 8), shutter=1, width=260, height=200, spp=48,
        denoise=True,
    )  # fmt: skip
    write_image(DOCS / "images" / "animation.jpg", np.hstack([each.rgb for each in frames]))


if __name__ == "__main__":
    main()
