"""`sunlit compare`."""

from pathlib import Path

import click
import numpy as np

from sunlit.cli.options import FILE
from sunlit.files.destinations import check_not_inputs
from sunlit.images.reading import read_image
from sunlit.images.writing import check_writable, write_image
from sunlit.rendering.comparison import compare


@click.command("compare")
@click.argument("picture", type=FILE)
@click.argument("reference", type=FILE)
@click.option("-o", "--output", type=FILE, help="Write the absolute difference here.")
@click.option("--gain", default=1.0, help="Multiply the difference by this.")
def compare_command(picture: Path, reference: Path, output: Path | None, gain: float) -> None:
    """Print how far PICTURE is from REFERENCE."""
    if output:
        check_writable(output)
        check_not_inputs([output], [picture, reference])
    a = read_image(picture)
    b = read_image(reference)
    result = compare(a, b)
    click.echo(f"RMSE               {result.rmse:.6g}")
    click.echo(f"relative MSE       {result.relative_mse:.6g}")
    click.echo(f"brightness ratio   {result.brightness_ratio:.6g}")
    click.echo(f"5x5 blocks, mean   {result.block_mean:.3f} sRGB levels")
    click.echo(f"5x5 blocks, 99%    {result.block_p99:.3f} sRGB levels")
    if output:
        write_image(output, np.abs(a - b) * np.float32(gain))
