"""Gaps at equal controls, and groups' values by regression on their probabilities."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.attenuation import undoing
from fairstab_report.measurement.estimates import Estimate, mean_of_defined
from fairstab_report.measurement.intervals import skewed_reach
from fairstab_report.measurement.population import Partition, ScoredPopulation

# A direction in which the scaled columns vary by less than this is no direction.
SINGULAR = 1e-10
CHUNK = 20_000
# Probabilities that fall short of 1 by less than this on average have no rest to speak of.
LEAST_REST = 0.005
# Those who have every control stand for their group only if they are this share of it.
LEAST_COMPLETE = 0.5


class _Design(NamedTuple):
    """The matrix has a row for each `observation`, and those are in order.

    With the partition's `products`, the attenuation of its probabilities is undone.
    """

    matrix: sparse.csr_array
    observation: Array
    weight: Array
    products: Array | None = None


@dataclass(frozen=True)
class _Fit:
    """One split's least squares, for any values.

    Attributes:
        loadings: rows by contrasts. Each contrast is the sum of the values under these.
        defined: which contrasts the columns tell apart.
    """

    design: sparse.csr_array
    weight: Array
    inverse: Array
    loadings: Array
    leverage: Array
    defined: Array

    @classmethod
    def of(
        cls, design: sparse.csr_array, weight: Array, contrasts: Array, products: Array | None
    ) -> "_Fit":
        gram = (design.T @ (design * weight[:, None])).toarray()
        scale = np.where(gram.diagonal() > 0, gram.diagonal(), 1) ** -0.5
        scaled, wanted = gram * scale * scale[:, None], contrasts * scale
        inverse = np.linalg.pinv(scaled, SINGULAR, hermitian=True)
        lost = abs(wanted - wanted @ inverse @ scaled).sum(axis=1)
        defined = lost <= 1e-5 * abs(wanted).sum(axis=1)
        inverse *= scale * scale[:, None]
        if products is not None:
            contrasts = contrasts @ undoing(products, gram, inverse)
        chunks = (design[at : at + CHUNK] for at in range(0, max(len(weight), 1), CHUNK))
        leverage = weight * np.concatenate(
            [(each * (each @ inverse)).sum(axis=1) for each in chunks]
        )
        loadings = design @ (inverse @ contrasts.T * defined) * weight[:, None]
        return cls(design, weight, inverse, loadings, leverage, defined)

    def residuals(self, values: Array) -> Array:
        return np.asarray(
            values - self.design @ (self.inverse @ (self.design.T @ (self.weight * values)))
        )


class Regression:
    """Weighted least squares in each split, and the mean over splits of contrasts of its terms.

    The variance is robust to unequal spread and taken over people, with each residual as it would
    be without its own row. For one split and a row a person, that is HC3.
    """

    def __init__(self, population: ScoredPopulation, given: _Design, contrasts: Array) -> None:
        counted = np.flatnonzero(given.weight > 0)
        design, self._observation, weight = (each[counted] for each in given[:3])
        self._parts = [
            slice(*ends) for ends in pairwise(np.searchsorted(self._observation, population.bounds))
        ]
        products = [None] * population.splits if given.products is None else given.products
        self._fits = [
            _Fit.of(design[part], weight[part], contrasts, own)
            for part, own in zip(self._parts, products, strict=True)
        ]
        self._defined = np.array([fit.defined for fit in self._fits])
        self._shares = np.vstack([fit.loadings for fit in self._fits]) / np.maximum(
            self._defined.sum(axis=0), 1
        )
        self._by_person = _summing(population.person[self._observation], population.people)
        self._by_block = _summing(population.block, len(population.resamples))
        self._resamples = population.resamples

    def estimate(self, values: Array, like: Estimate) -> tuple[Estimate, Array]:
        """It has the people and edges of the one that it is `like`. Also the residuals."""
        pairs = [
            (fit, values[self._observation[part]])
            for fit, part in zip(self._fits, self._parts, strict=True)
        ]
        splits = np.where(self._defined, [own @ fit.loadings for fit, own in pairs], np.nan)
        residuals = np.concatenate([fit.residuals(own) for fit, own in pairs])
        free = 1 - np.concatenate([fit.leverage for fit in self._fits])
        influence = self._by_person @ (
            self._shares * np.where(free > 1e-6, residuals / free, 0)[:, None]
        )
        value = mean_of_defined(splits)
        found = replace(
            like,
            value=value,
            splits=splits,
            variance=(influence**2).sum(axis=0),
            size=1 / ((self._by_person @ self._shares) ** 2).sum(axis=0),
            replicates=value + (self._resamples - 1).T @ (self._by_block @ influence),
            influence=None,
            others=(),
        )
        return found, residuals


def _summing(codes: Array, size: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(codes)), (codes, np.arange(len(codes)))), (size, len(codes))
    )


def needs_regression(metric: Metric, partition: Partition) -> bool:
    return partition.reference is not None and ("controls" in metric.needs or partition.estimated)


@dataclass(frozen=True)
class Terms:
    """One attribute's groups as the terms of a regression. `counts` weights each observation."""

    population: ScoredPopulation
    partition: Partition
    counts: Array

    def regressed(
        self, metric: Metric, values: Array, means: Estimate, *, amounts: bool
    ) -> Estimate:
        """The `means`, or the gaps if it needs controls; with any estimate from probabilities."""
        adjusted = "controls" in metric.needs
        regress = partial(
            self._gaps if adjusted else self._for_sure_members,
            values=values,
            means=means,
            amounts=amounts,
        )
        first = regress(self._groups()) if adjusted else means
        if not self.partition.estimated:
            return first
        design = self._probabilities()
        second = regress(design)
        if adjusted or self.population.whole or not self.counts.all():
            undone = regress(design._replace(products=self.partition.products))
            second = replace(second, others=[undone])
        # Where all have the same probabilities, weighting gives every group the same value.
        value = np.where(np.isnan(second.value), np.nan, first.value)
        return replace(first, value=value, regression=second)

    def _groups(self) -> _Design:
        """Someone who is in several groups has a row in each."""
        partition = self.partition
        matrix = _summing(partition.pair_group[partition.pair], len(partition.groups)).T.tocsr()
        weight = partition.weight * self.counts[partition.observation]
        return _Design(matrix, partition.observation, weight)

    def _probabilities(self) -> _Design:
        """A last column has what they leave of 1."""
        partition, weight = self.partition, self.population.weight
        shares = partition.weight / weight[partition.observation]
        places = (partition.pair_group[partition.pair], partition.starts)
        table = sparse.csr_array((shares, *places), (len(weight), len(partition.groups)))
        known = np.diff(partition.starts) > 0
        rest = np.maximum(1 - table.sum(axis=1), 0) * known
        rest *= rest.sum() > LEAST_REST * known.sum()
        matrix = sparse.hstack([table, sparse.csr_array(rest[:, None])], format="csr")
        return _Design(matrix, np.arange(len(weight)), weight * self.counts * known)

    def _for_sure_members(
        self, design: _Design, values: Array, means: Estimate, *, amounts: bool
    ) -> Estimate:
        """Each group's value, as that of someone whose probability of it is 1."""
        contrasts = np.eye(len(self.partition.groups), design.matrix.shape[1])
        found, _ = Regression(self.population, design, contrasts).estimate(values, means)
        moved = np.nan_to_num(found.value - means.value) if amounts else 0
        return replace(
            found,
            value=found.value.clip(*means.bounds),
            splits=found.splits.clip(*means.bounds),
            edges=(means.edges[0] + moved, means.edges[1] + moved),
        )

    def _gaps(self, groups: _Design, values: Array, means: Estimate, *, amounts: bool) -> Estimate:
        """Their intervals allow for unseen people with large residuals, either way.

        That is what keeps them honest for a small group with skewed amounts, or with one decision.
        """
        controls, reference = self.population.controls, self.partition.reference
        assert controls
        assert reference is not None
        matrix = sparse.hstack([groups.matrix, controls.matrix[groups.observation]], format="csr")
        terms = np.eye(len(self.partition.groups), matrix.shape[1])
        regression = Regression(
            self.population, groups._replace(matrix=matrix), terms - terms[reference]
        )
        found, residuals = regression.estimate(values, means)
        reach = skewed_reach(abs(residuals)) if amounts else 1
        few = found.people < LEAST_COMPLETE * self.partition.sizes
        return replace(
            found.reaching(reach, reach),
            value=np.where(few | few[reference], np.nan, found.value),
            refits=found.refits
            and found.refits.mapped(lambda moves: moves - moves[:, [reference]]),
            overlapping=False,
        )
