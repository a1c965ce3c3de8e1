"""Tests a feature for being a protected attribute in disguise, or for giving the label away."""

from collections.abc import Mapping

import numpy as np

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
        self._alike = {name: self._alike_in(table, attributes[name]) for name in self.groups}

    def _alike_in(self, table: Table, attribute: Attribute) -> tuple[Array, Array]:
        """Pairs of rows with the same value in the attribute's column, or for numbers the next."""
        name = attribute.columns[0]
        if not attribute.spec.bins:
            return associations.same_key_pairs(table.column(name).categories().codes[self.rows])
        numbers = without_unknowns(table, name, attribute.spec).numbers()[self.rows]
        order = np.argsort(numbers, kind="stable")[: (~np.isnan(numbers)).sum()]
        return order[1:], order[:-1]

    def copied_attribute(self, codes: Array, *, ordered: bool) -> str | None:
        """The attribute that the feature follows from, like a dummy, or tells, like a title."""
        telling = self._telling_pairs(codes, ordered=ordered)
        for name, groups in self.groups.items():
            tests = [(codes, self._alike[name]), *((groups, pairs) for pairs in telling)]
            if (codes < 0).any():  # Being blank may be what marks the group.
                tests.append((codes + 1, self._alike[name]))
            for values, pairs in tests:
                known = (values[pairs[0]] >= 0) & (values[pairs[1]] >= 0)
                if (
                    known.sum() >= LEAST_PAIRS
                    and associations.agreement(values, *pairs) >= COPY_AGREEMENT
                ):
                    return name
        return None

    @staticmethod
    def _telling_pairs(codes: Array, *, ordered: bool) -> list[tuple[Array, Array]]:
        """Pairs of rows that the feature makes alike, if it has a value for half the rows."""
        if (codes >= 0).mean() < 0.5:
            return []
        if np.count_nonzero(np.bincount(codes + 1)) <= min(MOST_CODES, len(codes) / 10):
            return [associations.same_key_pairs(codes)]
        return [associations.neighbour_pairs(codes)] if ordered else []

    def gives_label_away(self, codes: Array, *, ordered: bool) -> bool:
        label = self._label
        if min(label.sum(), (~label).sum()) < LEAST_PER_LABEL:
            return False
        if ordered and associations.cut_separation(codes, label) >= LEAK_SEPARATION:
            return True
        bands = associations.bands(codes, MOST_CODES) if ordered else codes
        return associations.category_separation(bands, label) >= LEAK_SEPARATION

    def associations(self, codes: Array, *, ordered: bool) -> dict[str, float]:
        """How strongly the feature goes with each attribute, from 0 to 1."""
        bands = associations.bands(codes, 10) if ordered else codes
        return {
            name: associations.association(bands[groups >= 0], groups[groups >= 0])
            for name, groups in self.groups.items()
        }
