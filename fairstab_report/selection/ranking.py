"""Orders the candidates, in the audit and in each resample of its people."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.intervals import ALPHA, z_of
from fairstab_report.result.selection import Tier
from fairstab_report.selection.comparison import are_tied, paired_margin


@dataclass(frozen=True)
class Contest:
    """All that the order depends on. Candidates are in order of name.

    Attributes:
        slack: candidates by criteria by draws. How far inside its range the worst group lies:
            negative outside it, and NaN where undefined.
        certain: the same shape. Whether every group's whole strict interval is inside.
        refuted: the same shape. Whether some group's whole lenient interval is outside.
        objective: candidates by draws. Higher is better.
        barred: for each candidate, whether it cannot qualify whatever its figures.
        deployed: for each candidate, whether it is the deployed one.
        contenders: how many others a choice is made among.
        tie_breakers: for each criterion, whether it is on something else than the objective.
    """

    slack: Array
    certain: Array
    refuted: Array
    objective: Array
    barred: Array
    deployed: Array
    contenders: int
    tie_breakers: Array
    tie_margin: float
    _margins: dict[int, Array] = field(default_factory=dict, init=False)

    @cached_property
    def tiers(self) -> Array:
        """Candidates by draws. With no criterion to meet, nothing qualifies."""
        criteria = self.slack.shape[1]
        inside = (self.slack >= 0).all(axis=1) & ~self.barred[:, None] & (criteria > 0)
        meeting = np.where(self.certain.all(axis=1), Tier.MEETS, Tier.MEETS_BY_ESTIMATE)
        return np.where(inside, meeting, Tier.MISSES)

    def margins(self, leader: int) -> Array:
        """For each candidate, the gap to the leader on the objective that noise explains.

        Each contender is one more chance to beat the deployed model by luck.
        """
        if leader not in self._margins:
            wider = z_of(ALPHA / self.contenders) / z_of(ALPHA)
            widening = np.where(self.deployed | self.deployed[leader], wider, 1)
            self._margins[leader] = widening * paired_margin(self.objective[leader], self.objective)
        return self._margins[leader]

    def tied(self, draw: int = 0) -> Array:
        """Which candidates share the lead of a qualifying tier."""
        tiers, objective = self.tiers[:, draw], self.objective[:, draw]
        tied = np.zeros(len(tiers), bool)
        for tier in (Tier.MEETS, Tier.MEETS_BY_ESTIMATE):
            peers = np.flatnonzero((tiers == tier) & ~np.isnan(objective))
            if len(peers) > 1:
                leader = int(peers[objective[peers].argmax()])
                gaps = objective[peers] - objective[leader]
                with_leader = are_tied(gaps, self.margins(leader)[peers], self.tie_margin)
                if with_leader.sum() > 1:
                    tied[peers] = with_leader
        return tied

    def order(self) -> Array:
        """The candidates from first to last. Those that are equal in all stay in order of name."""
        return np.lexsort(self.keys()[::-1])  # It takes the weightiest key last.

    def ranks(self) -> Array:
        """Each candidate's. Those that tie share one, as do those that are equal in all."""
        ranks, keys, tied = np.ones(len(self.barred), int), self.keys(), self.tied()
        for place, (ahead, at) in enumerate(pairwise(self.order()), 2):
            together = tied[ahead] and tied[at] and self.tiers[ahead, 0] == self.tiers[at, 0]
            equal = (keys[:-1, ahead] == keys[:-1, at]).all()
            ranks[at] = ranks[ahead] if together or equal else place
        return ranks

    def keys(self, draw: int = 0) -> Array:
        """What the order goes by, the weightiest first, by candidates."""
        tiers, slack, tied = self.tiers[:, draw], self.slack[:, :, draw], self.tied(draw)
        misses = tiers == Tier.MISSES
        # In every key, less comes first.
        behind = np.nan_to_num(-self.objective[:, draw], nan=np.inf)
        total_miss = -np.nansum(np.minimum(slack, 0), axis=1)
        least_room = np.min(slack[:, self.tie_breakers], axis=1, initial=np.inf)
        # Those that miss go by how far. Those that tie cannot be told apart on the objective, so
        # they go by their room on the other criteria. The rest go by the objective.
        merit = np.select([misses, tied], [total_miss, -least_room], behind)
        keys = [
            tiers,
            self.barred,
            misses & self.refuted[:, :, draw].any(axis=1),  # The rest may yet qualify.
            np.isnan(slack).sum(axis=1),  # An undefined criterion adds nothing to the total miss.
            # The deployed model stays unless it is beaten, which takes a value to beat.
            ~(self.deployed & ~misses & (tied | np.isinf(behind))),
            ~tied,
            merit.round(10),  # Rounding error must not break a tie.
            behind.round(10),
            ~self.deployed,
        ]
        return np.array(keys, float)

    def first_shares(self) -> Array:
        """How often each candidate comes first when the people are resampled. Equals share that."""
        shares, draws = np.zeros(len(self.barred)), range(1, self.objective.shape[1])
        for keys in map(self.keys, draws):
            first = (keys == keys[:, np.lexsort(keys[::-1])[:1]]).all(axis=0)
            shares += first / first.sum()
        return shares / len(draws)


def pareto_front(merits: Array) -> Array:
    """Which rows no other row equals on every column and beats on one."""
    merits = np.nan_to_num(merits, nan=-np.inf)
    return np.array(
        [not ((merits >= row).all(axis=1) & (merits > row).any(axis=1)).any() for row in merits]
    )
