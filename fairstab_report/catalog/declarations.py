"""What a metric and a parity operation declare."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairstab_report.catalog import formulas
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.catalog.scales import Scale
from fairstab_report.result.metrics import Direction, MetricFamily

Need = Literal[
    "labels", "costs", "decisions", "scores", "probabilities", "members", "amounts", "controls"
]
LACKING: dict[Need, str] = {
    "labels": "the data has no true labels",
    "costs": "the config sets no costs",
    "controls": "the config lists no controls",
    "members": "the model has no retrained members",
    "decisions": "the model has a score but no threshold, and so decides nothing",
    "scores": "the model gives decisions but no scores",
    "probabilities": "the model's scores are not probabilities",
}
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    """A metric: either the mean of `per_row` over a group, or a `statistic` of its rows.

    Attributes:
        name: the word used in criteria and metrics.csv.
        label: the words used in the report.
        meaning: one plain sentence, for the glossary.
        family: decides which of C1 to C4 a criterion on it belongs to.
        direction: which way is better: "higher", "lower" or "none".
        needs: what a candidate must have for the metric to be computed.
        per_row: gives each row's value.
        over: gives how much each row counts in the mean. By default all rows count alike.
        statistic: gives one number for a group's rows, using their `weight`, or NaN.
        bounds: the lowest and highest possible values.
        undefined: the reason to print where there is no value.
        reads_decisions: False lets a score with no threshold have the metric.
    """

    name: str
    label: str
    meaning: str
    family: MetricFamily = "error"
    direction: Direction = "higher"
    needs: tuple[Need, ...] = ("labels",)
    per_row: Callable[[Rows], Array] | None = None
    over: Callable[[Rows], Array] | None = None
    statistic: Callable[[Rows], float] | None = None
    bounds: tuple[float, float] = UNBOUNDED
    undefined: str = "no row of the group counts towards it"
    reads_decisions: bool = True
    # The fields below serve the built-in metrics.
    # It is the plain mean of these two.
    mean_of: tuple[str, str] | None = None
    # It looks at one label or one decision only, so its best cut-off is at an extreme.
    one_sided: bool = False
    # A statistic that is built from sums, so that all resamples come at once.
    from_totals: Callable[[Rows, formulas.Totals], Array] | None = None
    # How much of such a statistic noise may account for, where noise can only raise it.
    inflation: Callable[[Rows, formulas.Totals], float] | None = None
    # Gives `per_row`, if the sample's median were another by so much of the rows.
    at_other_median: Callable[[float], Callable[[Rows], Array]] | None = None
    # It rests on as many people as the rarer label has.
    compares_labels: bool = False
    # It is this rate over the attribute's highest.
    over_highest: str | None = None
    # Gaps in it are tested under this name. A rate and its complement share one test.
    gap_test: str | None = None
    # The Local Law 144 annex gives it for groups of every size.
    in_annex: bool = False
    # With m members it is biased by about c/m.
    biased: bool = False
    # It serves both classes and amounts. Any other is for amounts only if it needs them.
    for_either: bool = False
    # Its per-row values are divided by this spread of everyone's amounts.
    scale: Scale | None = None
    # It is the square root of the mean.
    root: bool = False
    # It is the group's mean less the reference's; with `controls` among its needs, given those.
    is_gap: bool = False

    @property
    def reads_scores(self) -> bool:
        return "scores" in self.needs or "members" in self.needs

    @property
    def is_rate(self) -> bool:
        return bool(self.gap_test) and self.bounds == (0, 1)

    @property
    def can_set_cut_off(self) -> bool:
        """Whether it weighs one kind of error against the other."""
        return (
            bool(self.per_row or self.mean_of)
            and self.reads_decisions
            and not (self.one_sided or self.reads_scores or "amounts" in self.needs)
            and "labels" in self.needs
            and self.direction in ("higher", "lower")
        )

    def row_values(self, rows: Rows) -> Array:
        """Where its scale is 0, the rows do not count."""
        assert self.per_row
        values = np.asarray(self.per_row(rows), float)
        return values / (self.scale.spread(rows).size or 1) if self.scale else values

    def applies(self, *, amounts: bool) -> bool:
        """Whether it is a metric of that kind of outcome."""
        return self.for_either or ("amounts" in self.needs) == amounts

    def lacking(self, has: Collection[Need]) -> str | None:
        """Why a candidate that has these things cannot have this metric."""
        amounts = "amounts" in has
        if not self.applies(amounts=amounts):
            return f"the outcome is {'an amount' if amounts else 'a class'}"
        if amounts and "labels" in self.needs and "labels" not in has:
            return "the data has no true amounts"
        needs = {*self.needs, "decisions"} if self.reads_decisions and not amounts else self.needs
        return next(
            (why for need, why in LACKING.items() if need in needs and need not in has), None
        )


@dataclass(frozen=True)
class Parity:
    """A way to compare a group with the reference. It adds `_<name>` to every metric's name.

    Attributes:
        compare: takes arrays of the group's and the reference's values.
        ideal: its value when the two are treated alike.
    """

    name: str
    label: str
    meaning: str
    compare: Callable[[Array, Array], Array]
    ideal: float
