"""Gaps at equal controls, and groups' values by regression on their probabilities."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate, mean_of_defined
from fairstab_report.measurement.population import Partition, ScoredPopulation

# A direction in which the scaled columns vary by less than this is no direction.
SINGULAR = 1e-10
CHUNK = 20_000
# Probabilities that fall short of 1 by less than this on average have no rest to speak of.
LEAST_REST = 0.005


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
    def of(cls, design: sparse.csr_array, weight: Array, contrasts: Array) -> "_Fit":
        gram = (design.T @ (design * weight[:, None])).toarray()
        scale = np.where(gram.diagonal() > 0, gram.diagonal(), 1) ** -0.5
        scaled, wanted = gram * scale * scale[:, None], contrasts * scale
        inverse = np.linalg.pinv(scaled, SINGULAR, hermitian=True)
        lost = abs(wanted - wanted @ inverse @ scaled).sum(axis=1)
        defined = lost <= 1e-5 * abs(wanted).sum(axis=1)
        inverse *= scale * scale[:, None]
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

    def __init__(
        self,
        population: ScoredPopulation,
        design: sparse.csr_array,
        observation: Array,
        weight: Array,
        contrasts: Array,
    ) -> None:
        """The design has a row for each `observation`, and those are in order."""
        counted = np.flatnonzero(weight > 0)
        design, weight, self._observation = design[counted], weight[counted], observation[counted]
        self._parts = [
            slice(*ends) for ends in pairwise(np.searchsorted(self._observation, population.bounds))
        ]
        self._fits = [_Fit.of(design[part], weight[part], contrasts) for part in self._parts]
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


def _probabilities(
    population: ScoredPopulation, partition: Partition
) -> tuple[sparse.csr_array, Array]:
    """Observations by groups, with a last column for what they leave of 1; and who has any."""
    shares = partition.weight / population.weight[partition.observation]
    shape = (len(population.weight), len(partition.groups))
    table = sparse.csr_array(
        (shares, partition.pair_group[partition.pair], partition.starts), shape
    )
    known = np.diff(partition.starts) > 0
    rest = np.maximum(1 - table.sum(axis=1), 0) * known
    rest *= rest.sum() > LEAST_REST * known.sum()
    return sparse.hstack([table, sparse.csr_array(rest[:, None])], format="csr"), known


def on_probabilities(
    population: ScoredPopulation, partition: Partition, counts: Array, *, adjusted: bool
) -> Regression:
    """Each group's value, as that of someone who is surely in it; or if `adjusted`, its gap."""
    design, known = _probabilities(population, partition)
    observation, weight = np.arange(len(counts)), population.weight * counts * known
    if adjusted:
        return _with_controls(population, partition, design, observation, weight)
    return Regression(
        population, design, observation, weight, np.eye(len(partition.groups), design.shape[1])
    )


def on_groups(population: ScoredPopulation, partition: Partition, counts: Array) -> Regression:
    """Each group's gap at equal controls. Someone in several groups has a row in each."""
    design = _summing(partition.pair_group[partition.pair], len(partition.groups)).T.tocsr()
    weight = partition.weight * counts[partition.observation]
    return _with_controls(population, partition, design, partition.observation, weight)


def _with_controls(
    population: ScoredPopulation,
    partition: Partition,
    groups: sparse.csr_array,
    observation: Array,
    weight: Array,
) -> Regression:
    assert population.controls
    design = sparse.hstack([groups, population.controls.matrix[observation]], format="csr")
    contrasts = np.eye(len(partition.groups), design.shape[1])
    return Regression(
        population, design, observation, weight, contrasts - contrasts[partition.reference]
    )


def as_gap(found: Estimate, reach: float, reference: int) -> Estimate:
    """Its interval allows for unseen people whose residual is as large as `reach`, either way.

    That is what keeps it honest for a small group with skewed amounts, or with one decision.
    """
    refits = found.refits and found.refits.mapped(lambda moves: moves - moves[:, [reference]])
    return replace(found, refits=refits, overlapping=False).reaching(reach, reach)
