"""Holds Blender's glTF export, rendered by Sunlit, to what Cycles makes of the same scene.

python -m benchmarks.blender_export [-o sheet.png]
"""

import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np

import sunlit
from benchmarks.renderers import blender_python
from sunlit.images.reading import read_image
from sunlit.images.writing import write_image
from sunlit.rendering.comparison import compare

_WORKER = Path(__file__).parent / "workers" / "export_lit_scenes.py"


@click.command()
@click.option("-o", "sheet", type=Path, help="For Sunlit's pictures above those of Cycles.")
def main(sheet: Path | None) -> None:
    pairs = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([blender_python(), _WORKER, folder], check=True, capture_output=True)
        for path in sorted(Path(folder).glob("*.glb")):
            theirs = read_image(path.with_suffix(".exr"))[..., :3]
            ours = sunlit.render(sunlit.load(path), width=theirs.shape[1], filter="box").rgb
            found = compare(ours, theirs)
            levels = f"{found.block_mean:.2f} and {found.block_p99:.1f} levels"
            print(f"{path.stem}: brightness ratio {found.brightness_ratio:.3f}; {levels}")
            pairs.append(np.vstack([ours, theirs]))
    if sheet:
        write_image(sheet, np.hstack(pairs))


if __name__ == "__main__":
    main()
