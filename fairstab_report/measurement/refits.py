"""How far a figure of the deployed fit may lie from that of the fits which were tested.

`pipeline()` fits a candidate once more, and that fit makes choices of its own. Members show how
much such choices move a figure. They move the groups together, so a gap between groups is worked
out member by member, and often moves far less than either group does.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.catalog.rules import cut_off_for
from fairstab_report.measurement.population import Partition, ScoredPopulation
from fairstab_report.measurement.statistics import Cells

# The members that are looked at: in all splits together, and the least in one.
MOST_FITS, LEAST_MEMBERS = 48, 3
TILT = 0.5
# The weights of two random halves of the people: as they are, and tilted towards the first.
HALVES = np.array([[1, 1 + TILT], [1, 1 - TILT]])


@dataclass(frozen=True)
class Refits:
    """Draws by groups, scaled so that their squares sum to a variance.

    Attributes:
        moves: how far each member's figure lies from the mean of its split's members.
        noise: the same, if members differed only by their luck with the people who were tested.
            That luck is part of `moves` too, and is no difference between fits.
        freedom: the degrees of freedom of that variance.
    """

    moves: Array
    noise: Array
    freedom: int

    def variance(self, effect: Callable[[Array], Array]) -> Array:
        """Of a figure that changes by `effect` when each group's value changes by so much."""
        moved, noisy = (np.nansum(effect(draws) ** 2, axis=0) for draws in (self.moves, self.noise))
        return np.asarray(np.fmax(moved - noisy, 0))

    def margin(self, effect: Callable[[Array], Array], alpha: float) -> Array:
        return np.asarray(
            special.stdtrit(self.freedom, 1 - alpha / 2) * np.sqrt(self.variance(effect))
        )

    def mapped(self, change: Callable[[Array], Array]) -> "Refits":
        return Refits(change(self.moves), change(self.noise), self.freedom)

    def averaged_with(self, other: "Refits") -> "Refits":
        return Refits((self.moves + other.moves) / 2, (self.noise + other.noise) / 2, self.freedom)


def with_common_move(refits: Refits | None, move: Array) -> Refits:
    """One more error, which moves all groups at once."""
    if refits is None:
        return Refits(move[None], np.zeros((1, len(move))), MOST_FITS**2)
    moves, noise = np.vstack([refits.moves, move]), np.vstack([refits.noise, 0 * move])
    return Refits(moves, noise, refits.freedom)


class Refitter:
    """Measures members as if each were the candidate. `rows` has one part per split.

    Under a share, every member gives just that share of the test rows. The deployed fit has a fixed
    cut-off, and misses it by about `share_error`. So the members are made to, either way in turn.
    """

    def __init__(
        self,
        population: ScoredPopulation,
        rows: Sequence[Rows],
        *,
        ensemble: bool,
        share_error: float = 0,
    ) -> None:
        self._population, self._rows, self._share_error = population, rows, share_error
        members, splits = len(rows[0].members), len(rows)
        self._count = min(members, max(math.ceil(MOST_FITS / splits), LEAST_MEMBERS))
        # The deployed fit varies, and so does the mean over splits. An ensemble averages its
        # members' own choices away, and is left with what the rows of a split change.
        self._scale = (1 + 1 / splits) / members + 1 / splits if ensemble else 1 + 1 / splits

    @cached_property
    def _members(self) -> list[list[Rows]]:
        return [[self._member(part, at) for part in self._rows] for at in range(self._count)]

    def _member(self, part: Rows, at: int) -> Rows:
        score, decision = part.members[at], part.member_decisions[at]
        if self._share_error and len(score):
            miss = (-1) ** at * self._share_error / math.sqrt(self._scale)
            share = float(np.average(decision, weights=part.weight)) + miss
            decision = score > cut_off_for(share, score, part.weight)
        return replace(part, decision=decision, score=score)

    @cached_property
    def _by_half(self) -> list[sparse.csc_array]:
        """For each partition, what sums per-observation values in each half of each cell."""
        splits, observations = self._population.splits, len(self._population.person)
        return [
            sparse.csc_array(
                (p.weight, 2 * p.cell + p.pair_block[p.pair] % 2, p.starts),
                (2 * splits * len(p.groups), observations),
            )
            for p in self._population.partitions
        ]

    def refits(self, metric: Metric) -> list[Refits]:
        """One for each partition."""
        labelled = self._population.labelled | ("labels" not in metric.needs)
        if metric.per_row:
            found = zip(
                *(self._means(metric, rows, labelled) for rows in self._members), strict=True
            )
            return [self._spread(np.array(values)) for values in found]
        return [
            self._spread(self._statistics(metric, partition, labelled))
            for partition in self._population.partitions
        ]

    def _means(self, metric: Metric, rows: Sequence[Rows], counted: Array) -> list[Array]:
        rows = [part for part in rows if len(part.decision)]
        counts = counted.astype(float)
        if metric.over:
            counts *= np.concatenate([metric.over(part) for part in rows])
        values = counts * np.concatenate([metric.row_values(part) for part in rows])
        shape = (self._population.splits, -1, 2)
        return [
            ((sums @ values).reshape(shape) @ HALVES) / ((sums @ counts).reshape(shape) @ HALVES)
            for sums in self._by_half
        ]

    def _statistics(self, metric: Metric, partition: Partition, counted: Array) -> Array:
        cells = Cells(self._population, partition, counted)
        return np.array([cells.statistic(metric, rows, HALVES) for rows in self._members])

    def _spread(self, values: Array) -> Refits:
        """`values` is members by splits by groups by the two weightings of `HALVES`."""
        defined = np.isfinite(values)
        values, counts = np.where(defined, values, 0), defined.sum(axis=0)
        apart = np.where(defined, values - values.sum(axis=0) / counts, 0)
        freedom = np.maximum(counts - 1, 0).sum(axis=0)
        draws = (apart * np.sqrt(self._scale / np.maximum(freedom, 1))).reshape(-1, *freedom.shape)
        plain, tilted = draws[..., 0], draws[..., 1]
        return Refits(plain, (tilted - plain) / TILT, len(self._rows) * (self._count - 1))
