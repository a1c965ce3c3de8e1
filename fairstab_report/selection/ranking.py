"""Orders the candidates, in the audit and in each resample of its people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.result.selection import Tier
from fairstab_report.selection.comparison import are_tied, paired_margin


@dataclass(frozen=True)
class Contest:
    """All that the order depends on. Candidates are in order of name.

    Attributes:
        slack: candidates by criteria by draws. How far inside its range the worst group lies:
            negative outside it, and NaN where undefined.
        certain: the same shape. Whether every group's whole interval is inside.
        objective: candidates by draws. Higher is better.
        barred: for each candidate, whether it cannot qualify whatever its figures.
        tie_breakers: for each criterion, whether it is on something else than the objective.
    """

    slack: Array
    certain: Array
    objective: Array
    barred: Array
    tie_breakers: Array
    tie_margin: float

    @cached_property
    def tiers(self) -> Array:
        """Candidates by draws. With no criterion to meet, nothing qualifies."""
        criteria = self.slack.shape[1]
        inside = (self.slack >= 0).all(axis=1) & ~self.barred[:, None] & (criteria > 0)
        meeting = np.where(self.certain.all(axis=1), Tier.MEETS, Tier.MEETS_BY_ESTIMATE)
        return np.where(inside, meeting, Tier.MISSES)

    @cached_property
    def _margins(self) -> Array:
        return np.array([paired_margin(row, self.objective) for row in self.objective])

    def tied(self, draw: int = 0) -> Array:
        """Which candidates share the lead of a qualifying tier."""
        tiers, objective = self.tiers[:, draw], self.objective[:, draw]
        tied = np.zeros(len(tiers), bool)
        for tier in (Tier.MEETS, Tier.MEETS_BY_ESTIMATE):
            peers = np.flatnonzero((tiers == tier) & ~np.isnan(objective))
            if len(peers) > 1:
                leader = peers[objective[peers].argmax()]
                gaps = objective[peers] - objective[leader]
                with_leader = are_tied(gaps, self._margins[leader, peers], self.tie_margin)
                if with_leader.sum() > 1:
                    tied[peers] = with_leader
        return tied

    def order(self, draw: int = 0) -> Array:
        """The candidates from first to last."""
        tiers, slack, tied = self.tiers[:, draw], self.slack[:, :, draw], self.tied(draw)
        misses = tiers == Tier.MISSES
        # In every key, less comes first.
        behind = np.nan_to_num(-self.objective[:, draw], nan=np.inf)
        total_miss = -np.nansum(np.minimum(slack, 0), axis=1)
        least_room = np.min(slack[:, self.tie_breakers], axis=1, initial=np.inf)
        # Those that miss go by how far. Those that tie cannot be told apart on the objective, so
        # they go by their room on the other criteria. The rest go by the objective.
        merit = np.select([misses, tied], [total_miss, -least_room], behind)
        keys = (
            tiers,
            self.barred,
            np.isnan(slack).sum(axis=1),  # An undefined criterion adds nothing to the total miss.
            ~tied,
            merit.round(10),  # Rounding error must not break a tie.
            np.where(misses, behind, 0),
        )
        # lexsort takes the weightiest key last, and leaves equals as they were: in order of name.
        return np.lexsort(keys[::-1])

    def first_shares(self) -> Array:
        """How often each candidate comes first when the people are resampled."""
        firsts = [self.order(draw)[0] for draw in range(1, self.objective.shape[1])]
        return np.bincount(firsts, minlength=len(self.barred)) / len(firsts)


def pareto_front(merits: Array) -> Array:
    """Which rows no other row equals on every column and beats on one."""
    merits = np.nan_to_num(merits, nan=-np.inf)
    return np.array(
        [not ((merits >= row).all(axis=1) & (merits > row).any(axis=1)).any() for row in merits]
    )
