"""Turns trials and their scorecards into what is stored. Only aggregates and settings go in."""

import math

from fairstab_report.config.parameters import published_parameters
from fairstab_report.explore.contrasts import group_value
from fairstab_report.explore.scorecard import Scorecard
from fairstab_report.explore.trials import Trial
from fairstab_report.result.figures import TEST
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.search import Fate, Showing, TrialRecord
from fairstab_report.selection.comparison import value_of


def _plain(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 10)


def showing_of(card: Scorecard, objective: MetricInfo) -> Showing:
    record = card.measurements.record
    # A recorded model's share is that of all its rows, and the audit gives it.
    share = record.rule.share if record.rule and record.judged_on == TEST else None
    return Showing(
        objective=value_of(objective, float(card.objective[0])),
        disparity=_plain(card.disparity),
        gap=group_value(card.gap) if card.gap else None,
        churn=_plain(card.churn),
        share=share,
        misses=card.misses,
    )


def trial_record(
    trial: Trial, card: Scorecard | None, fate: Fate, objective: MetricInfo
) -> TrialRecord:
    """One with no `card` failed."""
    return TrialRecord(
        number=trial.number,
        model=trial.space.name,
        settings=published_parameters(trial.settings),
        dropped=list(trial.dropped),
        attribute=trial.attribute,
        level=trial.level,
        fate=(card.bar or fate) if card else Fate.FAILED,
        showing=showing_of(card, objective) if card else None,
    )
