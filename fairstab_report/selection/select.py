"""Makes the selection: statuses, ranking, funnel, nearest miss and alternatives."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.loading import incumbent_of
from fairstab_report.config.schema import Config
from fairstab_report.metrics.panel import RESAMPLES, Panel
from fairstab_report.records import (
    TEST,
    Criterion,
    FunnelStep,
    MetricInfo,
    NearestMiss,
    Selection,
    Standing,
    ThresholdChange,
)
from fairstab_report.selection.alternatives import (
    as_accurate,
    find_alternatives,
    find_multiplicity,
    most_accurate,
)
from fairstab_report.selection.assessment import Judged, judge
from fairstab_report.selection.criteria import attributes_for, objective_of, resolve_criteria
from fairstab_report.selection.evidence import Evidence, moved_cells
from fairstab_report.selection.ranking import MISSES, Field, pareto_front

THRESHOLD_STEP = 10_000


def select(
    config: Config,
    metrics: Mapping[str, MetricInfo],
    evidence: Mapping[str, Sequence[Evidence]],
    panels: Mapping[str, Panel],
    decisions: Mapping[str, Array],
    majority_share: float | None,
) -> Selection:
    """`evidence` lists the candidates by name for each test set.

    Only `test` bears on the choice.
    """
    tested = evidence[TEST]
    criteria = resolve_criteria(config, metrics, tested, majority_share)
    judged = {
        name: [
            [
                judge(
                    c,
                    metrics[c.metric],
                    each,
                    rivals,
                    panels[name].splits,
                    len(panels[name].people),
                )
                for c in criteria
            ]
            for each in rivals
        ]
        for name, rivals in evidence.items()
    }
    ranking = _rank(config, metrics, criteria, tested, judged)
    tie_margin, incumbent = config.selection.tie_margin, incumbent_of(config)
    best = most_accurate(tested)
    baseline = next((each for each in tested if each.name == incumbent), best)
    equals = [best, *as_accurate(best, tested, tie_margin)] if best else []
    return Selection(
        objective=objective_of(config),
        tie_margin=tie_margin,
        incumbent=incumbent,
        criteria=criteria,
        ranking=ranking,
        funnel=_funnel(criteria, ranking, tested),
        nearest_miss=_nearest_miss(criteria, ranking[0], tested),
        alternatives=find_alternatives(
            baseline, tested, criteria, metrics, config.attribute_names, tie_margin
        )
        if baseline and len(tested) > 1
        else None,
        multiplicity=find_multiplicity(
            {e.name: decisions[e.name] for e in equals},
            panels[TEST],
            config.evaluation.min_group_size,
        )
        if len(equals) > 1
        else None,
    )


def _rank(
    config: Config,
    metrics: Mapping[str, MetricInfo],
    criteria: Sequence[Criterion],
    tested: Sequence[Evidence],
    judged: Mapping[str, list[list[Judged]]],
) -> list[Standing]:
    objective = metrics[objective_of(config)]
    where = attributes_for(objective, None, config)
    shape = (len(tested), len(criteria), 1 + RESAMPLES)
    field = Field(
        slack=np.reshape([[each.slack for each in row] for row in judged[TEST]], shape),
        certain=np.reshape([[each.certain for each in row] for row in judged[TEST]], shape),
        objective=np.array([each.merit(objective, where) for each in tested]),
        constant=np.array([each.constant for each in tested]),
        tie_breakers=np.array(
            [(c.metric, c.attributes) != (objective.name, where) for c in criteria], bool
        ),
        tie_margin=config.selection.tie_margin,
    )
    order, tied = field.order()
    shares = field.first_shares()
    merits = np.column_stack(
        [
            field.objective[:, 0],
            *(
                _merits(c, metrics[c.metric], tested, field.slack[:, at, 0])
                for at, c in enumerate(criteria)
            ),
        ]
    )
    merits[field.constant] = np.nan
    front = pareto_front(merits) & ~field.constant
    plain = {each.name: each for each in tested}
    standings: list[Standing] = []
    for place, at in enumerate(order.tolist()):
        tier = int(field.tiers[at, 0])
        shares_rank = bool(place and tied[at] and standings[-1].tied and standings[-1].tier == tier)
        merit = float(field.objective[at, 0])
        standings.append(
            Standing(
                candidate=tested[at].name,
                rank=standings[-1].rank if shares_rank else place + 1,
                tier=tier,
                tied=bool(tied[at]),
                pareto=bool(front[at]),
                first_share=float(shares[at]),
                moved=moved_cells(tested[at], plain.get(tested[at].model, tested[at])),
                objective=None
                if math.isnan(merit)
                else round(merit if objective.direction == "higher" else -merit, 10),
                assessments=[each.assessment for each in judged[TEST][at]],
                confirmations={
                    name: [each.assessment for each in rows[at]]
                    for name, rows in judged.items()
                    if name != TEST
                },
            )
        )
    return standings


def _merits(
    criterion: Criterion, metric: MetricInfo, tested: Sequence[Evidence], slack: Array
) -> Array:
    """How well each candidate does on a criterion's metric; for one with no better direction, its
    slack.
    """
    return (
        slack
        if metric.direction == "none"
        else np.array([e.merit(metric, criterion.attributes)[0] for e in tested])
    )


def _funnel(
    criteria: Sequence[Criterion], ranking: Sequence[Standing], tested: Sequence[Evidence]
) -> list[FunnelStep]:
    """Counts of fitted models, as in the paper: each candidate counts once in each split."""
    families: list[str] = sorted({criterion.family for criterion in criteria})
    steps = [[family] for family in families] + [[families[0], family] for family in families[1:]]
    steps = [[], *steps, *([families] if len(families) > 2 else [])] if families else []
    models = {each.name: each.model for each in tested}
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


def _nearest_miss(
    criteria: Sequence[Criterion], first: Standing, tested: Sequence[Evidence]
) -> NearestMiss | None:
    """The first of the rest, and the thresholds that its estimates would meet, if any would do."""
    if first.tier != MISSES or not criteria:
        return None
    changes = []
    constant = next(each.constant for each in tested if each.name == first.candidate)
    for criterion, assessment in zip(criteria, first.assessments, strict=True):
        if assessment.value_span is None or constant:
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
