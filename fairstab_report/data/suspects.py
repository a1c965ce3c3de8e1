"""Tests a feature for being a protected attribute in disguise, or for giving the label away."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.data import associations
from fairstab_report.data.attributes import Attribute, without_unknowns
from fairstab_report.data.columns import Table
from fairstab_report.data.population import Population

MOST_PEOPLE = 50_000
# For two even groups, a copy with 3% of its values wrong comes to about this.
COPY_AGREEMENT = 0.87
# True positive rate less false positive rate. Being right for 94% of each label gives this.
LEAK_SEPARATION = 0.88
LEAK_CORRELATION = 0.99
# Bins are few and wide, so much that only goes with a number tells them nearly as well as a copy.
BINS_AGREEMENT, NUMBER_CORRELATION = 0.96, 0.998
# It is enough that values which only one group or label has cover this much of it.
MARKED_SHARE = 0.7
# On fewer pairs of rows, or fewer people with a label, chance could reach those.
LEAST_PAIRS, LEAST_PER_LABEL = 20, 10
MOST_CODES = 60


class Examiner:
    """Looks at one row of each person: anything that a person keeps would seem to tell their group.

    A feature is given as `codes` on those `rows`: its categories, or the ranks of its numbers.
    """

    def __init__(
        self,
        table: Table,
        rows: Array,
        population: Population,
        attributes: Mapping[str, Attribute],
        label: Array,
    ) -> None:
        shuffled = np.random.default_rng(0).permutation(rows)  # Neighbours in a file may be alike.
        _, first = np.unique(population.number_people(shuffled), return_index=True)
        self.rows = shuffled[first[:MOST_PEOPLE]]
        self._label = label[self.rows]
        self.groups = {
            name: population.groupings[name].codes[self.rows]
            for name, attribute in attributes.items()
            if not attribute.parts
        }
        self._numbers: dict[str, Array] = {}
        self._alike: dict[str, tuple[Array, Array]] = {}
        # What goes into a probability of a group, such as a place, is no copy of the group.
        for name in (name for name in self.groups if not population.groupings[name].estimated):
            self._read(table, attributes[name])

    def _read(self, table: Table, attribute: Attribute) -> None:
        """Pair the rows that have the same value in its column, or for numbers the next."""
        name, column = attribute.name, attribute.columns[0]
        if attribute.spec.bins:
            numbers = without_unknowns(table, column, attribute.spec).numbers()[self.rows]
            order = np.argsort(numbers, kind="stable")[: (~np.isnan(numbers)).sum()]
            self._numbers[name], self._alike[name] = numbers, (order[1:], order[:-1])
        elif attribute.spec.columns:
            self._alike[name] = associations.same_key_pairs(self.groups[name])
        else:
            codes = table.column(column).categories().codes[self.rows]
            self._alike[name] = associations.same_key_pairs(codes)

    def copied_attribute(self, codes: Array, *, ordered: bool) -> str | None:
        """The attribute that the feature follows from, like a dummy, or tells, like a title."""
        for name in self._alike:
            # Being blank may be what marks the group.
            readings = (codes, codes + 1) if (codes < 0).any() else (codes,)
            if any(_agree(values, self._alike[name], COPY_AGREEMENT) for values in readings):
                return name
            if (codes >= 0).mean() >= 0.25 and self._tells(name, codes, ordered=ordered):
                return name
        return None

    def _tells(self, name: str, codes: Array, *, ordered: bool) -> bool:
        groups, numbers = self.groups[name], self._numbers.get(name)
        if ordered and numbers is not None and _correlation(codes, numbers) >= NUMBER_CORRELATION:
            return True
        least = COPY_AGREEMENT if numbers is None else BINS_AGREEMENT
        if np.count_nonzero(np.bincount(codes + 1)) > min(MOST_CODES, len(codes) / 10):
            return ordered and _agree(groups, associations.neighbour_pairs(codes), least)
        if _agree(groups, associations.same_key_pairs(codes), least):
            return True
        marked = associations.marked_shares(codes, groups) >= MARKED_SHARE
        return numbers is None and bool(marked.sum() > 1)

    def gives_label_away(self, codes: Array, *, ordered: bool) -> bool:
        label = self._label
        if label.dtype != bool:
            return _tells_amount(codes, label, ordered=ordered)
        if min(label.sum(), (~label).sum()) < LEAST_PER_LABEL:
            return False
        if ordered and associations.cut_separation(codes, label) >= LEAK_SEPARATION:
            return True
        bands = associations.bands(codes, MOST_CODES) if ordered else codes
        return (
            associations.category_separation(bands, label) >= LEAK_SEPARATION
            or associations.one_sided_share(bands, label) >= MARKED_SHARE
        )

    def associations(self, codes: Array, *, ordered: bool) -> dict[str, float]:
        """How strongly the feature goes with each attribute, from 0 to 1."""
        bands = associations.bands(codes, 10) if ordered else codes
        return {
            name: associations.association(bands[groups >= 0], groups[groups >= 0])
            for name, groups in self.groups.items()
        }


def _agree(values: Array, pairs: tuple[Array, Array], least: float) -> bool:
    known = (values[pairs[0]] >= 0) & (values[pairs[1]] >= 0)
    return bool(known.sum() >= LEAST_PAIRS and associations.agreement(values, *pairs) >= least)


@np.errstate(divide="ignore", invalid="ignore")
def _correlation(codes: Array, numbers: Array) -> float:
    """Of their ranks, whichever way it runs: a year of birth falls with age."""
    known = (codes >= 0) & ~np.isnan(numbers)
    if known.sum() < LEAST_PAIRS:
        return 0
    order = pd.DataFrame({"feature": codes[known], "attribute": numbers[known]}).rank()
    return float(abs(np.corrcoef(order.T)[0, 1]))


def _tells_amount(codes: Array, amounts: Array, *, ordered: bool) -> bool:
    return ordered and _correlation(codes, amounts) >= LEAK_CORRELATION
