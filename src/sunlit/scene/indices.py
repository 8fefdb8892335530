"""Indices of refraction by name."""

import difflib
from collections.abc import Collection
from typing import TypeAlias

from sunlit.errors import FieldError
from sunlit.files.sources import quote
from sunlit.scene import checks
from sunlit.scene.spectra import Rgb
from sunlit.scene.tables import rows_of

ComplexIndex: TypeAlias = tuple[Rgb, Rgb]

METAL_WORDS = {
    "aluminium": "Al",
    "aluminum": "Al",
    "beryllium": "Be",
    "brass": "CuZn",
    "chrome": "Cr",
    "chromium": "Cr",
    "copper": "Cu",
    "gold": "Au",
    "iridium": "Ir",
    "lithium": "Li",
    "mercury": "Hg",
    "molybdenum": "Mo",
    "nickel": "Ni_palik",
    "niobium": "Nb",
    "potassium": "K",
    "rhodium": "Rh",
    "silver": "Ag",
    "sodium": "Na_palik",
    "tantalum": "Ta",
    "titanium nitride": "TiN",
    "tungsten": "W",
    "vanadium": "V_palik",
}

DIELECTRICS = {
    # Near 589 nm, mostly from Hecht's Optics, as Mitsuba lists them.
    "vacuum": 1.0,
    "helium": 1.000036,
    "hydrogen": 1.000132,
    "air": 1.000277,
    "carbon dioxide": 1.00045,
    "water": 1.333,
    "acetone": 1.36,
    "ethanol": 1.361,
    "carbon tetrachloride": 1.461,
    "glycerol": 1.4729,
    "benzene": 1.501,
    "silicone oil": 1.52045,
    "bromine": 1.661,
    "water ice": 1.31,
    "fused quartz": 1.458,
    "pyrex": 1.47,
    "acrylic glass": 1.49,
    "polypropylene": 1.49,
    "bk7": 1.5046,
    "sodium chloride": 1.544,
    "amber": 1.55,
    "pet": 1.575,
    "diamond": 2.419,
    # At 555 nm, from refractiveindex.info (CC0), under pbrt's names. Its F5 is SF5, and so on.
    "glass-BK7": 1.5183,
    "glass-BAF10": 1.6726,
    "glass-FK51A": 1.4876,
    "glass-LASF9": 1.855,
    "glass-F5": 1.6764,
    "glass-F10": 1.7328,
    "glass-F11": 1.7902,
}


def _read_metals() -> dict[str, ComplexIndex]:
    metals = {}
    for name, *texts in rows_of("metals.csv"):
        n = [*map(float, texts)]
        metals[name] = (n[0], n[1], n[2]), (n[3], n[4], n[5])
    return metals | {word: metals[symbol] for word, symbol in METAL_WORDS.items()}


METALS = _read_metals()
"""The `eta` and `k` of each: by Mitsuba's names, by pbrt's, such as "metal-Au", and in English."""


def metal(name: str) -> ComplexIndex:
    """The `eta` and `k` of one of the `METALS`, in any letter case."""
    return METALS[_spelled("metal", name, METALS, '"gold", "copper" or "Al"')]


def dielectric(name: str) -> float:
    """The index of one of the `DIELECTRICS`, in any letter case."""
    return DIELECTRICS[_spelled("dielectric", name, DIELECTRICS, '"water", "bk7" or "diamond"')]


def _spelled(field: str, name: str, names: Collection[str], examples: str) -> str:
    folded = {each.casefold(): each for each in names}
    wanted: str = checks.text(field, name).casefold()
    if wanted in folded:
        return folded[wanted]
    near = [f'"{folded[each]}"' for each in difflib.get_close_matches(wanted[:40], folded)]
    raise FieldError(field, f"a known name, such as {' or '.join(near) or examples}", quote(name))
