"""The picture of docs/animation.md: python -m tools.animation"""

import re

import numpy as np

import sunlit
from sunlit.images.writing import write_image
from tools.recipes import DOCS


def main() -> None:
    code = re.findall(r"```python\n(.*?)```", (DOCS / "animation.md").read_text("utf-8"), re.S)[0]
    scope: dict[str, sunlit.Animation] = {}
    exec(code.partition("sunlit.render_animation")[0], scope)
    frames = sunlit.render_frames(
        scope["bounce"], frames=range(9, 34, 8), shutter=1, width=260, height=200, spp=128,
        denoise=True,
    )  # fmt: skip
    write_image(DOCS / "images" / "animation.jpg", np.hstack([each.rgb for each in frames]))


if __name__ == "__main__":
    main()
