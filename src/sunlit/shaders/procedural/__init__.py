"""The procedural textures. Each is written as a user's own would be; see docs/procedural.md."""

from sunlit.shaders.procedural.adjustments import Adjusted
from sunlit.shaders.procedural.bricks import Bricks
from sunlit.shaders.procedural.fractals import FractalNoise
from sunlit.shaders.procedural.gradients import Gradient, Waves
from sunlit.shaders.procedural.triplanar import Triplanar
from sunlit.shaders.procedural.voronoi import Voronoi

__all__ = ["Adjusted", "Bricks", "FractalNoise", "Gradient", "Triplanar", "Voronoi", "Waves"]
