"""Remakes the picture of the lighting rigs.

python -m tools.rigs
"""

import numpy as np

import sunlit
from sunlit import Diffuse, Principled, Sphere
from sunlit.images.writing import write_image
from sunlit.scene.rigs import RIGS
from tools.pictures import IMAGES

BALLS = [
    Sphere((1, 0, -0.6), 1, Principled("tomato", roughness=0.25)),
    Sphere((-1.1, 0, -0.4), 1, Principled("silver", metallic=1, roughness=0.2)),
    Sphere((0.4, -0.3, 1.4), 0.7, Diffuse(0.8)),
]

if __name__ == "__main__":
    scenes = (sunlit.Scene(BALLS, environment=each, ground=True, background=0.4) for each in RIGS)
    row = [sunlit.render(each, width=200, height=160, spp=128, denoise=True).rgb for each in scenes]
    write_image(IMAGES / "rigs.jpg", np.hstack(row))
