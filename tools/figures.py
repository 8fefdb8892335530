"""Remakes the pictures of docs/figures.md, by running its recipes.

python -m tools.figures [NAME ...]
"""

import contextlib
import re

import click
import matplotlib.pyplot as plt

from tools import recipes
from tools.pictures import IMAGES

RECIPES = {
    re.findall(r"figure-(\w+)\.jpg", code)[0]: code for code in recipes.programs_of("figures")
}


def run(name: str) -> None:
    """Its picture goes to the working directory."""
    plt.switch_backend("agg")
    exec(RECIPES[name], {"__name__": "__main__"})
    plt.close("all")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*RECIPES]))
def main(names: tuple[str, ...]) -> None:
    with contextlib.chdir(IMAGES):
        for name in names or RECIPES:
            run(name)


if __name__ == "__main__":
    main()
