"""How often the label is positive in each band of a candidate's scores, for each group."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import cut_offs_for
from fairstab_report.data.population import UNKNOWN
from fairstab_report.measurement.estimates import variance_of
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.intervals import score_interval
from fairstab_report.measurement.population import Partition
from fairstab_report.result.curves import BandRate, least_people

BANDS = 10
# A scale with no more points than this has a band for each.
MOST_POINTS = 12
# Takes, for each attribute, the set that each observation is in. Says which can be published.
Safe = Callable[[Iterable[Array]], Iterable[bool]]


def rates_by_band(estimation: Estimation, min_group_size: int, safe: Safe) -> list[BandRate]:
    """Bands are tenths of the rows, over all splits."""
    population, least = estimation.population, least_people(min_group_size)
    score = np.concatenate([rows.score for rows in estimation.rows])
    counted = population.labelled & ~np.isnan(score)
    if not ({"labels", "scores"} <= set(estimation.has) and counted.any()):
        return []
    label = np.concatenate([rows.label for rows in estimation.rows])
    edges = np.unique(score[counted])[:-1]
    if len(edges) >= MOST_POINTS:
        shares = np.arange(1, BANDS) / BANDS
        edges = np.unique(cut_offs_for(shares, score[counted], population.weight[counted]))
    band = np.where(counted, np.searchsorted(edges, score), -1)
    partitions = [each for each in population.partitions[1:] if not each.overlapping]
    found = [_rates(each, band, label, score, least, population.weighted) for each in partitions]
    shown = safe(_sets(each, band, rates) for each, rates in zip(partitions, found, strict=True))
    return [rate for rates, fine in zip(found, shown, strict=False) if fine for rate in rates]


def _sets(partition: Partition, band: Array, rates: Sequence[BandRate]) -> Array:
    """Each observation's place among the `rates`, or UNKNOWN."""
    places = np.full((len(partition.groups), band.max() + 2), UNKNOWN)
    for at, rate in enumerate(rates):
        places[partition.groups.index(rate.group), rate.band] = at
    sets, entries = np.full(len(band), UNKNOWN), partition.observation
    sets[entries] = places[partition.pair_group[partition.pair], band[entries]]
    return sets


def _rates(
    partition: Partition, band: Array, label: Array, score: Array, least: int, weighted: bool
) -> list[BandRate]:
    """As in `Averager`, the variance is over people, each with all their rows in a band."""
    entries, bands = np.flatnonzero(band[partition.observation] >= 0), band.max() + 1
    observation, weight = partition.observation[entries], partition.weight[entries]
    visit, visits = np.arange(len(entries)), partition.pair[entries] * bands + band[observation]
    if len(partition.pair_group) < len(partition.pair):  # Otherwise each entry is a visit.
        visit, visits = pd.factorize(visits)
    place = partition.pair_group[visits // bands] * bands + visits % bands
    weights, hits = (np.bincount(visit, each) for each in (weight, weight * label[observation]))

    def total(per_visit: Array | None) -> Array:
        return np.bincount(place, per_visit, len(partition.groups) * bands)

    people, mass = total(None), total(weights)
    value = total(hits) / mass
    mean_score = total(np.bincount(visit, weight * score[observation])) / mass
    influence = (hits - weights * value[place]) / mass[place]
    variance = variance_of(influence, weights / mass[place], total, weighted)
    limits = score_interval(value, variance, mass**2 / total(weights**2), (0, 1))
    value, low, high = np.clip([value, *limits], 0, 1).round(6)
    return [
        BandRate(
            attribute=partition.attribute,
            group=partition.groups[at // bands],
            band=at % bands,
            people=people[at],
            score=float(f"{mean_score[at]:.6g}"),
            value=value[at],
            low=low[at],
            high=high[at],
        )
        for at in np.flatnonzero(people >= least).tolist()
    ]
