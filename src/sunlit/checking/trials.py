"""Running all of the tests on one specimen."""

from collections.abc import Iterator

import numpy as np

from sunlit.checking.directions import direction, mirrored
from sunlit.checking.energy import try_energy
from sunlit.checking.findings import Finding, Verdict
from sunlit.checking.reciprocity import try_reciprocity
from sunlit.checking.sampling import try_sampling, try_weights
from sunlit.checking.specimens import Specimen
from sunlit.checking.validity import try_values
from sunlit.checking.views import look

_VIEWS = direction(np.cos(np.radians([10, 35, 60, 80])), [0.3, 5, 2, 4])
_SAMPLES = 1 << 16


def examine(specimen: Specimen) -> Iterator[Finding]:
    random = np.random.default_rng(0)
    for views in [_VIEWS, mirrored(_VIEWS)][: 1 + specimen.is_two_sided]:
        findings = []
        for outgoing in views:
            view = look(specimen, outgoing, _SAMPLES, random)
            findings += [values := try_values(view)]
            if values.verdict is not Verdict.FAILED:
                findings += [try_reciprocity(view, random), try_sampling(view), try_weights(view)]
        failed = {each.test for each in findings if each.verdict is Verdict.FAILED}
        yield from findings
        yield from try_energy(specimen, np.sign(views[0, 2]), "sampling" not in failed, random)
