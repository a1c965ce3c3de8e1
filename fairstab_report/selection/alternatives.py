"""Among equally accurate candidates: which have less disparity, and for whom they disagree."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.estimates import Averager
from fairstab_report.metrics.figures import Column, make_figures
from fairstab_report.metrics.panel import Panel
from fairstab_report.metrics.parity import own_series
from fairstab_report.records import (
    Alternative,
    Alternatives,
    Criterion,
    Figure,
    MetricInfo,
    Multiplicity,
)
from fairstab_report.selection.evidence import Evidence, are_tied, paired_margin


def most_accurate(evidence: Sequence[Evidence]) -> Evidence | None:
    scored = [each for each in evidence if not np.isnan(each.accuracy[0])]
    return max(scored, key=lambda each: (not each.constant, each.accuracy[0]), default=None)


def as_accurate(
    baseline: Evidence, evidence: Sequence[Evidence], tie_margin: float
) -> list[Evidence]:
    """The others whose accuracy ties with the baseline's, or beats it."""
    found = []
    for other in evidence:
        gain = other.accuracy[0] - baseline.accuracy[0]
        tied = are_tied(gain, paired_margin(other.accuracy, baseline.accuracy), tie_margin)
        if other is not baseline and not other.constant and (tied or gain > 0):
            found.append(other)
    return found


def find_alternatives(
    baseline: Evidence,
    evidence: Sequence[Evidence],
    criteria: Sequence[Criterion],
    metrics: Mapping[str, MetricInfo],
    attributes: Sequence[str],
    tie_margin: float,
) -> Alternatives | None:
    """Disparity is the furthest that any group is from parity, on the metrics of the C2
    criteria.
    """
    measures = [
        (metrics[c.metric], c.attributes)
        for c in criteria
        if c.family == "C2" and metrics[c.metric].parity
    ]
    measures = measures or [
        (metrics[name], list(attributes)) for name in ("fpr_difference", "fnr_difference")
    ]

    def disparity(candidate: Evidence) -> Array:
        distances = [
            (m.ideal or 0) * (m.direction == "higher") - candidate.merit(m, where)
            for m, where in measures
        ]
        return np.asarray(np.max(distances, axis=0))

    own = disparity(baseline)
    if np.isnan(own[0]) or np.isnan(baseline.accuracy[0]):
        return None
    better = [
        Alternative(
            candidate=other.name,
            accuracy_gain=round(other.accuracy[0] - baseline.accuracy[0], 10),
            disparity=round(theirs[0], 10),
            beyond_noise=bool(own[0] - theirs[0] > paired_margin(own, theirs)),
        )
        for other in as_accurate(baseline, evidence, tie_margin)
        if (theirs := disparity(other))[0] < own[0] - 1e-10
    ]
    return Alternatives(
        baseline=baseline.name,
        metrics=list(dict.fromkeys(metric.name for metric, _ in measures)),
        disparity=round(own[0], 10),
        candidates=sorted(better, key=lambda each: each.disparity),
    )


def find_multiplicity(
    decisions: Mapping[str, Array], panel: Panel, min_group_size: int
) -> Multiplicity:
    """The share of each group on whom the candidates do not all agree.

    Decisions are packed bits.
    """
    packed = list(decisions.values())
    differs = np.unpackbits(
        np.bitwise_or.reduce(packed) ^ np.bitwise_and.reduce(packed), count=len(panel.person)
    )
    figures: list[Figure] = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for partition in panel.partitions:
            estimate = Averager(panel, partition, np.ones(len(differs))).estimate(
                differs, (0, 1), (0, 1)
            )
            column = Column("multiplicity", own_series(estimate), "nobody in the group was tested")
            figures += make_figures(column, estimate, partition, min_group_size)
    return Multiplicity(candidates=list(decisions), figures=figures)
