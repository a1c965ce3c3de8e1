"""How many fitted models meet the criteria, and how near the first comes when none does."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.selection import (
    Criterion,
    FunnelStep,
    NearestMiss,
    Standing,
    ThresholdChange,
    Tier,
)

THRESHOLD_STEP = 10_000


def count_funnel(
    criteria: Sequence[Criterion],
    ranking: Sequence[Standing],
    records: Mapping[str, CandidateRecord],
) -> list[FunnelStep]:
    """Counts of fitted models, as in the paper: each candidate counts once in each split.

    A recorded model that is judged on everyone has one split. One that is not held to every
    criterion is left out, and so are those that cannot qualify whatever their figures.
    """
    families = sorted({criterion.family for criterion in criteria})
    if not families:
        return []
    # All fitted, each family alone, the first with each other, and all together.
    steps = [[], *([family] for family in families)]
    steps += [[families[0], family] for family in families[1:]]
    if len(families) > 2:
        steps.append(families)
    ranking = [s for s in ranking if not (s.has_set_aside or records[s.candidate].barred)]
    counted = {standing.candidate for standing in ranking}
    models = {name: record.model for name, record in records.items() if name in counted}
    funnel = []
    for step in steps:
        counts = dict.fromkeys(models.values(), 0)
        for standing in ranking:
            met = np.array([assessment.splits_met for assessment in standing.assessments])
            counts[models[standing.candidate]] += int(
                met[[c.family in step for c in criteria]].all(axis=0).sum()
            )
        funnel.append(FunnelStep(families=step, counts=counts))
    return funnel


def find_nearest_miss(
    criteria: Sequence[Criterion], first: Standing, records: Mapping[str, CandidateRecord]
) -> NearestMiss | None:
    """The first of the rest, and the thresholds that its estimates would meet, if any would do."""
    if first.tier is not Tier.MISSES or not criteria:
        return None
    changes = []
    barred = records[first.candidate].barred
    for criterion, assessment in zip(criteria, first.assessments, strict=True):
        if not assessment.applies:
            continue
        if assessment.value_span is None or barred:
            return NearestMiss(candidate=first.candidate, changes=[])
        least, most = assessment.value_span
        if criterion.min is not None and least < criterion.min:
            new = math.floor(least * THRESHOLD_STEP) / THRESHOLD_STEP
            changes.append(
                ThresholdChange(criterion=criterion.id, side="min", old=criterion.min, new=new)
            )
        if criterion.max is not None and most > criterion.max:
            new = math.ceil(most * THRESHOLD_STEP) / THRESHOLD_STEP
            changes.append(
                ThresholdChange(criterion=criterion.id, side="max", old=criterion.max, new=new)
            )
    return NearestMiss(candidate=first.candidate, changes=changes)
