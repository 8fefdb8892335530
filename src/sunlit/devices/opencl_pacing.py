"""Keeping launches short. A desktop's watchdog resets a GPU whose launch takes 2 s."""

from sunlit.kernels.work import BOUNCE_WORK

LAUNCH_SECONDS = 0.02
FIRST_BUDGET = 4 * BOUNCE_WORK
MOST_BUDGET = 128 * BOUNCE_WORK
"""Without a ceiling, a stretch of open sky would earn a budget that is too large for the rest."""


class Pacer:
    """The work that each lane of one kernel may do in a launch. Any thread may use it."""

    def __init__(self) -> None:
        self.budget = FIRST_BUDGET

    def note(self, budget: int, seconds: float, share: float) -> None:
        """Learn from a launch in which this `share` of the device's lanes spent their `budget`."""
        fitting = budget * LAUNCH_SECONDS / max(seconds, 1e-9)
        if fitting < budget:
            self.budget = max(1, min(self.budget, int(fitting)))
        else:  # A launch with idle lanes says little of how long a full one would take.
            most = min(2 * budget, 2 * self.budget, MOST_BUDGET)
            self.budget = max(self.budget, int(min(fitting * share, most)))
