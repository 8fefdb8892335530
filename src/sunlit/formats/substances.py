"""The measured substances that pbrt and Mitsuba 0.6 know by name.

The first twelve are from Jensen, Marschner, Levoy and Hanrahan 2001, "A Practical Model for
Subsurface Light Transport". The rest are from Narasimhan, Gupta, Donner, Ramamoorthi, Nayar and
Jensen 2006, "Acquiring Scattering Properties of Participating Media by Dilution".
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# For each millimetre, in red, green and blue: absorption | reduced scattering, s (1 - g) | g.
_MEASUREMENTS = """
apple | .0030 .0034 .046 | 2.29 2.39 1.97 | 0 0 0
chicken1 | .015 .077 .19 | .15 .21 .38 | 0 0 0
chicken2 | .018 .088 .20 | .19 .25 .32 | 0 0 0
cream | .0002 .0028 .0163 | 7.38 5.47 3.15 | 0 0 0
ketchup | .061 .97 1.45 | .18 .07 .03 | 0 0 0
marble | .0021 .0041 .0071 | 2.19 2.62 3.00 | 0 0 0
potato | .0024 .0090 .12 | .68 .70 .55 | 0 0 0
skimmilk | .0014 .0025 .0142 | .70 1.22 1.90 | 0 0 0
skin1 | .032 .17 .48 | .74 .88 1.01 | 0 0 0
skin2 | .013 .070 .145 | 1.09 1.59 1.79 | 0 0 0
spectralon | 0 0 0 | 11.6 20.4 14.9 | 0 0 0
wholemilk | .0011 .0024 .014 | 2.55 3.21 3.77 | 0 0 0
lowfat milk | .002875 .00575 .0115 | .8919 1.514 2.532 | .932 .902 .859
reduced milk | .002556 .005111 .01278 | 2.486 3.167 4.521 | .819 .797 .746
regular milk | .001533 .0046 .01993 | 4.551 5.829 7.136 | .750 .714 .681
espresso | 4.798 6.575 8.849 | .7238 .8456 1.025 | .907 .896 .880
mint mocha coffee | 3.772 5.823 7.82 | .3160 .3854 .4813 | .910 .907 .914
lowfat soy milk | .001438 .007188 .03594 | .3058 .3423 .6166 | .850 .853 .842
regular soy milk | .001917 .009583 .06517 | .5922 .7387 1.469 | .873 .858 .832
lowfat chocolate milk | .0115 .0368 .1564 | .6493 .8392 1.106 | .934 .927 .916
regular chocolate milk | .01006 .04313 .1438 | 1.459 2.129 2.953 | .862 .838 .806
coke | .1001 .1650 .2468 | 8.905e-5 8.372e-5 0 | .965 .972 0
pepsi | .09164 .1416 .2073 | 6.170e-5 4.256e-5 0 | .926 .979 0
sprite | .001886 .001831 .002003 | 6.031e-6 6.414e-6 6.550e-6 | .943 .953 .952
gatorade | .02479 .01929 .008878 | .002457 .003007 .003733 | .933 .933 .935
chardonnay | .01078 .01186 .02400 | 1.798e-5 1.376e-5 1.202e-5 | .914 .958 .975
white zinfandel | .01207 .01618 .01984 | 1.750e-5 1.907e-5 1.288e-5 | .919 .943 .972
merlot | .1163 .2519 .2943 | 2.113e-5 0 0 | .974 0 0
budweiser beer | .01149 .02491 .05779 | 2.436e-5 2.408e-5 1.056e-5 | .917 .956 .982
coors light beer | .006164 .01398 .03498 | 5.092e-5 4.301e-5 0 | .918 .966 0
clorox | .003354 .01489 .02630 | .002404 .003137 .003991 | .912 .905 .892
apple juice | .01296 .02374 .05218 | 1.361e-4 1.584e-4 2.27e-4 | .947 .949 .945
cranberry juice | .03944 .09422 .1243 | 1.040e-4 1.165e-4 7.814e-5 | .947 .951 .974
grape juice | .1040 .2396 .2933 | 5.382e-5 0 0 | .961 0 0
ruby grapefruit juice | .08587 .1831 .2526 | .01100 .01093 .01104 | .929 .929 .931
white grapefruit juice | .0138 .01883 .05678 | .2283 .2400 .3275 | .548 .545 .565
shampoo | .01411 .04569 .06172 | 7.176e-4 8.303e-4 9.016e-4 | .910 .905 .920
strawberry shampoo | .01449 .05796 .07582 | 1.567e-4 1.595e-4 1.518e-5 | .927 .935 .994
head & shoulders shampoo | .08462 .1569 .2037 | .02381 .02880 .03431 | .911 .896 .884
lemon tea powder | 2.429 4.576 7.213 | .04022 .04526 .05108 | .946 .946 .949
orange powder | .001449 .003441 .007863 | 1.562e-4 1.748e-4 1.762e-4 | .919 .918 .922
pink lemonade powder | .001165 .002366 .003195 | 1.210e-4 1.307e-4 1.253e-4 | .902 .902 .904
cappuccino powder | 35.84 49.55 61.08 | 1.844 2.585 2.166 | .849 .843 .926
salt powder | .2842 .3257 .3415 | .02733 .03245 .03198 | .802 .793 .821
sugar powder | .01264 .03105 .05012 | 2.227e-4 2.551e-4 2.71e-4 | .921 .919 .931
suisse mocha powder | 17.50 27.00 35.43 | 2.798 3.545 4.337 | .907 .894 .888
pacific ocean surface water | .03185 .03132 .03015 | 1.764e-4 3.210e-4 1.962e-4 | .902 .825 .914
"""


class Substance(NamedTuple):
    """With the `reduced` scattering, an isotropic medium looks the same where it is thick."""

    absorption: NDArray[np.float64]
    reduced: NDArray[np.float64]
    anisotropy: NDArray[np.float64]


def _table() -> dict[str, Substance]:
    rows = (line.split(" | ") for line in _MEASUREMENTS.strip().splitlines())
    return {
        name: Substance(*(np.array(each.split(), float) for each in columns))
        for name, *columns in rows
    }


SUBSTANCES = _table()
"""By names in lower case."""
SUBSTANCES["orange juice powder"] = SUBSTANCES["orange powder"]
