"""Among equally accurate candidates: which have less disparity, and for whom they disagree."""

from collections.abc import Collection, Sequence

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Averager
from fairstab_report.measurement.figures import Derivation, make_figures
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.measurement.parity import own_values
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.result.figures import NO_OUTPUT, Figure
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.selection import Alternative, Alternatives, Multiplicity
from fairstab_report.selection.comparison import Comparison, are_tied, paired_margin


def most_accurate(
    candidates: Sequence[Measurements], comparison: Comparison
) -> Measurements | None:
    accuracy = {each: comparison.accuracy(each)[0] for each in candidates}
    scored = [each for each in candidates if not np.isnan(accuracy[each])]
    return max(scored, key=lambda each: (not each.record.barred, accuracy[each]), default=None)


def as_accurate(
    baseline: Measurements, candidates: Sequence[Measurements], comparison: Comparison
) -> list[Measurements]:
    """The others whose accuracy ties with the baseline's, or beats it."""
    own, found = comparison.accuracy(baseline), []
    for other in candidates:
        theirs = comparison.accuracy(other)
        gain = theirs[0] - own[0]
        tied = are_tied(gain, paired_margin(theirs, own), comparison.tie_margin)
        if other is not baseline and not other.record.barred and (tied or gain > 0):
            found.append(other)
    return found


def find_alternatives(
    baseline: Measurements,
    candidates: Sequence[Measurements],
    measures: Sequence[tuple[MetricInfo, list[str]]],
    comparison: Comparison,
    unlike: Collection[str],
) -> Alternatives | None:
    """Disparity is the furthest that any group is from parity, on these metrics and attributes.

    Selecting fewer or more moves it too, so the candidates that are `unlike` in that do not count.
    """

    def disparity(candidate: Measurements) -> Array:
        distances = [
            metric.merit(metric.ideal or 0) - comparison.merit(candidate, metric, attributes)
            for metric, attributes in measures
        ]
        return np.asarray(np.max(distances, axis=0))

    headline = comparison.headline.name
    own, accuracy = disparity(baseline), comparison.overall(baseline, headline)[0]
    # A group that some candidate says nothing about may be the very one with the disparity.
    incomplete = any(
        NO_OUTPUT in (figure.reason or "")
        for metric, attributes in measures
        for figure in baseline.record.select(metric.name, attributes, comparison.test_set)
    )
    if np.isnan(own[0]) or np.isnan(accuracy) or incomplete:
        return None
    better = [
        Alternative(
            candidate=other.name,
            accuracy_gain=round(comparison.overall(other, headline)[0] - accuracy, 10),
            disparity=round(theirs[0], 10),
            beyond_noise=bool(own[0] - theirs[0] > paired_margin(own, theirs)),
        )
        for other in as_accurate(baseline, candidates, comparison)
        if (theirs := disparity(other))[0] < own[0] - 1e-10
    ]
    return Alternatives(
        baseline=baseline.name,
        metrics=list(dict.fromkeys(metric.name for metric, _ in measures)),
        disparity=round(own[0], 10),
        candidates=sorted(
            (each for each in better if each.candidate not in unlike),
            key=lambda each: each.disparity,
        ),
        at_another_share=[each.candidate for each in better if each.candidate in unlike],
    )


@np.errstate(divide="ignore", invalid="ignore")
def find_multiplicity(
    candidates: Sequence[Measurements], population: ScoredPopulation, min_group_size: int
) -> Multiplicity:
    """The share of each group on whom the candidates do not all agree."""
    packed = [each.decisions for each in candidates]
    some_not_all = np.bitwise_or.reduce(packed) ^ np.bitwise_and.reduce(packed)
    differs = np.unpackbits(some_not_all, count=len(population.person))
    figures: list[Figure] = []
    for partition in (each for each in population.partitions if not each.estimated):
        averager = Averager(population, partition, np.ones(len(differs)))
        estimate = averager.estimate(differs, (0, 1), (0, 1))
        share = Derivation("multiplicity", own_values(estimate), "nobody in the group was tested")
        figures += make_figures(share, estimate, partition, min_group_size)
    return Multiplicity(candidates=[each.name for each in candidates], figures=figures)
