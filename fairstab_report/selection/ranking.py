"""Orders the candidates, in the audit and in each resample of its people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.selection.evidence import are_tied, paired_margin

MEETS, MEETS_BY_ESTIMATE, MISSES = 1, 2, 3


@dataclass(frozen=True)
class Field:
    """Candidates are in order of name. The last axis is the audit itself, then each resample."""

    slack: Array  # candidates, criteria, draws; NaN where undefined
    certain: Array  # candidates, criteria, draws
    objective: Array  # candidates, draws; higher is better
    constant: Array  # candidates
    tie_breakers: Array  # criteria: those that are not on the objective
    tie_margin: float

    @cached_property
    def tiers(self) -> Array:
        inside = (self.slack >= 0).all(axis=1) & ~self.constant[:, None] & (self.slack.shape[1] > 0)
        return np.where(
            inside, np.where(self.certain.all(axis=1), MEETS, MEETS_BY_ESTIMATE), MISSES
        )

    @cached_property
    def _margins(self) -> Array:
        return np.array([paired_margin(row, self.objective) for row in self.objective])

    def order(self, draw: int = 0) -> tuple[Array, Array]:
        """The candidates from first to last, and which of them tie for the lead of their tier."""
        tiers, slack = self.tiers[:, draw], self.slack[:, :, draw]
        objective = np.nan_to_num(self.objective[:, draw], nan=-1e100)
        tied = np.zeros(len(tiers), bool)
        for tier in (MEETS, MEETS_BY_ESTIMATE):
            if len(peers := np.flatnonzero(tiers == tier)):
                leader = peers[objective[peers].argmax()]
                with_leader = are_tied(
                    objective[peers] - objective[leader],
                    self._margins[leader, peers],
                    self.tie_margin,
                )
                tied[peers] = with_leader & (with_leader.sum() > 1)
        worst_slack = np.min(slack[:, self.tie_breakers], axis=1, initial=1e100)
        miss = -np.nansum(np.minimum(slack, 0), axis=1)
        within = np.where(tiers == MISSES, miss, np.where(tied, -worst_slack, -objective))
        then = np.where(tiers == MISSES, -objective, 0)
        return np.lexsort(
            (then, within.round(10), ~tied, np.isnan(slack).sum(axis=1), self.constant, tiers)
        ), tied

    def first_shares(self) -> Array:
        draws = self.objective.shape[1]
        firsts = [self.order(draw)[0][0] for draw in range(1, draws)]
        return np.bincount(firsts, minlength=len(self.constant)) / len(firsts)


def pareto_front(merits: Array) -> Array:
    """Which rows no other row equals on every column and beats on one."""
    merits = np.nan_to_num(merits, nan=-np.inf)
    return np.array(
        [not ((merits >= row).all(axis=1) & (merits > row).any(axis=1)).any() for row in merits]
    )
