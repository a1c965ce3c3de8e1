"""Labels that exist only where the deployed model gave one of its decisions.

A lender learns who repays among those it accepted. On them the model looks as if it accepted
everyone: it would seem no better than chance, perfectly even, and easy to beat.
"""

from collections.abc import Collection, Iterable

import numpy as np

from fairstab_report.catalog.metrics import METRICS, describe_metrics
from fairstab_report.catalog.rules import four_cases
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.result.figures import ONE_SIDED, Figure

# One decision has labels under this share as often as the other.
SELDOM = 0.1


def unknowable(estimation: Estimation) -> set[str]:
    """The metrics that would need the labels of the people with the other decision."""
    labelled = estimation.population.labelled
    decision = np.concatenate([part.decision for part in estimation.rows])
    if not {"labels", "decisions"} <= {*estimation.has} or decision.all() or not decision.any():
        return set()
    rates = [labelled[decision == side].mean() for side in (False, True)]
    if not min(rates) < SELDOM * max(rates):
        return set()
    cases = four_cases(favorable=True, costs=(1, 1))
    unseen = cases.decision == bool(np.argmin(rates))
    return {
        metric.name
        for metric in METRICS.values()
        if "labels" in metric.needs
        and (metric.reads_decisions or metric.compares_labels)
        # Precision, for one, counts only those who were called positive.
        and not (metric.one_sided and metric.over and not metric.over(cases)[unseen].any())
    }


def without_values(figures: Iterable[Figure], bases: Collection[str]) -> list[Figure]:
    names = (
        {name for name, metric in describe_metrics().items() if metric.base in bases}
        if bases
        else ()
    )
    return [
        figure._replace(
            value=None,
            low=None,
            high=None,
            p_value=None,
            reason=ONE_SIDED,
            split_values=(None,) * len(figure.split_values),
        )
        if figure.metric in names and figure.assessed
        else figure
        for figure in figures
    ]
