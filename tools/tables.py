"""Remakes the tables in src/sunlit/scene/tables from the data files that come with Mitsuba 3.

python -m tools.tables
"""

import re
from pathlib import Path
from typing import Any

import mitsuba
import numpy as np

from sunlit.scene import atmosphere, spectra

FOLDER = Path(__file__).parents[1] / "src/sunlit/scene/tables"
DATA = Path(mitsuba.__file__).parent / "data"

_OBSERVER_HEAD = """\
# The CIE's 1931 2-degree observer, and its illuminant D65 (CIE 15), as tabulated in Mitsuba 3.
# nanometres, x, y, z, D65
"""
_METALS_HEAD = """\
# Complex indices of refraction, reduced to linear Rec.709 by `python -m tools.tables`.
# The spectra are those that Mitsuba 3 has from the Luxpop database. Most are from Palik's Handbook
# of Optical Constants of Solids (1985, 1991). CuZn is 70% copper, from Querry's Optical Constants
# (1985), by way of refractiveindex.info (CC0). "none" is a perfect mirror.
# Plain names weigh the spectrum evenly, as Mitsuba does. Those that start with "metal-" are pbrt's,
# and are fitted to reflect, head on, what the whole spectrum reflects of white light.
# name, eta (red, green, blue), k (red, green, blue)
"""
_SKY_HEAD = """\
# The RGB coefficients of Hošek and Wilkie, "An analytic model for full spectral sky-dome radiance"
# (2012), as they come with Mitsuba 3. The last column is scaled to Sunlit's units.
# Rows run over 10 turbidities, 2 albedos, 6 control points in the sun's elevation, and 3 channels.
# A, B, C, D, E, F, G, I, H, radiance
"""
_SUN_HEAD = """\
# The sun's irradiance, from Hošek and Wilkie, "Adding a solar-radiance function to the Hošek-Wilkie
# skylight model" (2013): their radiance, as it comes with Mitsuba 3, summed over the disc.
# Rows run over 10 turbidities, and over the elevations 2, 5 ... 89 degrees.
# red, green, blue
"""
_FLAT_LUMINANCE = 106.75026  # What the authors' tables give for a flat spectrum of 1.
_SUN_UNIT = 467.06928  # From the units of the sun's RGB table to those of the sky's.

# Querry's 70% copper and 30% zinc, from 360 to 830 nm.
_BRASS_ETA = """
1.503 1.497 1.487 1.471 1.445 1.405 1.350 1.278 1.191 1.094 0.994 0.900 0.816 0.745 0.686 0.639
0.602 0.573 0.549 0.527 0.505 0.484 0.468 0.460 0.450 0.452 0.449 0.445 0.444 0.444 0.445 0.444
0.444 0.445 0.446 0.448 0.450 0.452 0.455 0.457 0.458 0.460 0.464 0.469 0.473 0.478 0.481 0.483
"""
_BRASS_K = """
1.815 1.818 1.818 1.813 1.805 1.794 1.786 1.784 1.797 1.829 1.883 1.957 2.046 2.145 2.250 2.358
2.464 2.568 2.668 2.765 2.860 2.958 3.059 3.159 3.253 3.345 3.434 3.522 3.609 3.695 3.778 3.860
3.943 4.025 4.106 4.186 4.266 4.346 4.424 4.501 4.579 4.657 4.737 4.814 4.890 4.965 5.039 5.115
"""
_PBRT_METALS = "Ag", "Al", "Au", "Cu", "CuZn", "MgO", "TiO2"
_BRIGHTEST = 0.999

# Checkpoints hold these digits. They differ from the computed ones by less than 0.1%.
_SETTLED = {
    "Au": (0.1431, 0.3750, 1.4425, 3.9832, 2.3857, 1.6032),
    "Cu": (0.2004, 0.9240, 1.1022, 3.9129, 2.4528, 2.1422),
    "Cr": (4.3697, 2.9167, 1.6547, 5.2064, 4.2314, 3.7549),
    "none": (0, 0, 0, 1, 1, 1),
}


def observer_table() -> str:
    rows = (
        (wavelength, *mitsuba.cie1931_xyz(wavelength), mitsuba.cie_d65(wavelength))
        for wavelength in range(360, 831, 5)
    )
    return _OBSERVER_HEAD + "".join(_line(row, 7) for row in rows)


def metals_table() -> str:
    names = [path.name.removesuffix(".eta.spd") for path in DATA.glob("ior/*.eta.spd")]
    rows: dict[str, Any] = {
        name: [value for part in measured(name) for value in spectra.emission_rgb(*part)]
        for name in [*names, "CuZn"]
    }
    rows |= {f"metal-{name}": _fitted(name) for name in _PBRT_METALS} | _SETTLED
    return _METALS_HEAD + "".join(f"{name},{_line(rows[name], 5)}" for name in sorted(rows))


def sky_table() -> str:
    radiance = _hosek_wilkie("sky_rad_rgb")[..., None] / _FLAT_LUMINANCE
    rows = np.concatenate([_hosek_wilkie("sky_params_rgb"), radiance], axis=-1).reshape(-1, 10)
    return _SKY_HEAD + _licence() + "".join(_line(row, 7) for row in rows)


def sun_table() -> str:
    """The radiance is piecewise cubic in the elevation, and quintic in the cosine on the sun."""
    elevations = np.radians(atmosphere.SUN_ELEVATIONS)
    pieces = (45 * np.cbrt(elevations / (np.pi / 2))).astype(int)
    powers = np.vander(elevations - np.pi / 2 * (pieces / 45) ** 3, 4, increasing=True)
    over_disc = 2 / (np.arange(6) + 2)
    mean = np.einsum("tecpq,ep,q->tec", _hosek_wilkie("sun_rad_rgb")[:, pieces], powers, over_disc)
    rows = mean.reshape(-1, 3) * atmosphere.SUN_SOLID_ANGLE * _SUN_UNIT / _FLAT_LUMINANCE
    return _SUN_HEAD + _licence() + "".join(_line(row, 5) for row in rows)


def measured(name: str) -> list[Any]:
    """The wavelengths and values of eta, and those of k."""
    if name == "CuZn":
        return [
            (np.arange(360, 831, 10), np.fromstring(x, sep=" ")) for x in (_BRASS_ETA, _BRASS_K)
        ]
    files = (DATA / f"ior/{name}.{part}.spd" for part in ("eta", "k"))
    return [np.loadtxt(file, encoding="latin-1").T for file in files]


def _fitted(name: str) -> list[float]:
    """Each channel's mean k, with the eta nearest its mean that gives the right reflectance."""
    eta, k = (np.interp(spectra.VISIBLE, *part) for part in measured(name))
    reflectance = ((eta - 1) ** 2 + k**2) / ((eta + 1) ** 2 + k**2)
    reflectance, eta, k = (
        np.array(spectra.reflectance_rgb(spectra.VISIBLE, each, bounded=False))
        for each in (reflectance, eta, k)
    )
    reflectance = np.minimum(reflectance, _BRIGHTEST)
    # The indices with one reflectance lie on a circle in the complex plane.
    centre = (1 + reflectance) / (1 - reflectance)
    k = np.minimum(k, np.sqrt(centre**2 - 1))
    eta = centre + np.sign(eta - centre) * np.sqrt(np.maximum(centre**2 - 1 - k**2, 0))
    return [*eta, *k]


def _hosek_wilkie(name: str) -> Any:
    path = DATA / "sunsky/sunsky_datasets.bin"
    listing = str(mitsuba.TensorFile(str(path)))
    layout = re.search(rf'"{name}".*?offset = (\d+),\s*shape = \[(.*?)\]', listing, re.DOTALL)
    shape = [*map(int, layout[2].split(","))]
    return np.fromfile(path, "<f8", np.prod(shape), offset=int(layout[1])).reshape(shape)


def _licence() -> str:
    text = (DATA / "sunsky/LICENSE").read_text("utf-8")
    lines = ["", *text[text.index("Copyright (c)") :].strip().splitlines()]
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _line(values: Any, digits: int) -> str:
    return ",".join(f"{round(value, 12):.{digits}g}" for value in values) + "\n"


TABLES = {
    "observer.csv": observer_table,
    "metals.csv": metals_table,
    "sky.csv": sky_table,
    "sun.csv": sun_table,
}


def main() -> None:
    mitsuba.set_variant("scalar_rgb")
    for name, make in TABLES.items():
        (FOLDER / name).write_text(make(), "utf-8")


if __name__ == "__main__":
    main()
