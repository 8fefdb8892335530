"""Thin films, worked out wavelength by wavelength, and bare faces."""

import numpy as np

WAVELENGTHS = np.arange(360.0, 831.0)

# CIE 1931, after Wyman, Sloan and Shirley (2013): height, centre, and inverse widths on each side.
_OBSERVER = [
    [
        (0.362, 442.0, 0.0624, 0.0374),
        (1.056, 599.8, 0.0264, 0.0323),
        (-0.065, 501.1, 0.049, 0.0382),
    ],
    [(0.821, 568.8, 0.0213, 0.0247), (0.286, 530.9, 0.0613, 0.0322)],
    [(1.217, 437.0, 0.0845, 0.0278), (0.681, 459.0, 0.0385, 0.0725)],
]
_XYZ_TO_RGB = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]


def _lobe(height, centre, below, above):
    offsets = WAVELENGTHS - centre
    return height * np.exp(-0.5 * (offsets * np.where(offsets < 0, below, above)) ** 2)


def to_rgb(spectra):
    """Rec.709 colours, balanced so that an even spectrum is grey."""
    matching = _XYZ_TO_RGB @ np.array([sum(_lobe(*lobe) for lobe in each) for each in _OBSERVER])
    return spectra @ matching.T / matching.sum(axis=1)


def airy_reflectance(cosines, outside, film, inside, thickness):
    """Unpolarised reflectance, by Airy's sum of all the waves that bounce within the film."""
    sines = outside * np.sqrt(1 - np.square(cosines))[:, None] + 0j
    first, second, third = (np.sqrt(1 - (sines / each) ** 2) for each in (outside, film, inside))
    delay = np.exp(4j * np.pi * film * thickness * second / WAVELENGTHS)
    across = outside * first, film * second, inside * third
    along = first / outside, second / film, third / inside
    spectra = 0
    for a, b, c in across, along:
        top = (a - b) / (a + b)
        bottom = (b - c) / (b + c)
        spectra += np.abs((top + bottom * delay) / (1 + top * bottom * delay)) ** 2 / 2
    return to_rgb(spectra).clip(0, 1)


def reflectance(eta, degrees=0.0):
    """Fresnel's, of one bare face, for unpolarised light."""
    outside = np.cos(np.radians(degrees))
    inside = np.sqrt(1 - (1 - outside**2) / eta**2)
    across = (outside - eta * inside) / (outside + eta * inside)
    along = (eta * outside - inside) / (eta * outside + inside)
    return (across**2 + along**2) / 2


def through_faces(*reflectances):
    """The share of light that passes parallel faces, with all bounces between them (Stokes)."""
    return 1 / (1 + sum(each / (1 - each) for each in reflectances))
