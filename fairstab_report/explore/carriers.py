"""Which features carry a model's worst gap: it is fitted again without each."""

from collections.abc import Mapping, Sequence

from fairstab_report.data.features import Features
from fairstab_report.explore.contrasts import change_in, group_value, in_own_units
from fairstab_report.explore.scorecard import Judge
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.result.figures import TEST, FigureKey
from fairstab_report.result.search import Carriers, Fate, LeftOut

MOST_FEATURES = 20


def suspects(features: Features, dropped: Sequence[str], attribute: str) -> list[str]:
    """The model's features, from the one that goes most with the attribute or with a part of it."""

    def association(name: str) -> float:
        if name not in features.associations:  # It is an attribute, or a copy of one.
            return 1
        found = features.associations[name]
        return max(found.get(part, 0) for part in (attribute, *attribute.split("&")))

    names = [feature.name for feature in features.columns if feature.name not in dropped]
    return sorted(names, key=association, reverse=True) if len(names) > 1 else []


def find_carriers(
    model: str,
    key: FigureKey,
    whole: Measurements,
    without: Mapping[str, Measurements],
    judge: Judge,
    usual: float | None,
    untried: int,
) -> Carriers | None:
    gap = whole.record.figure(key)
    if gap is None or gap.value is None:
        return None
    found = []
    for feature, measured in without.items():
        left = measured.draws(measured.record.figure(key), TEST)
        if change := change_in(left, whole.draws(gap, TEST)):
            merits = (in_own_units(judge.objective, judge.merit(m)) for m in (measured, whole))
            found.append(
                LeftOut(
                    feature=feature,
                    gap=float(left[0]),
                    gap_change=change,
                    objective_change=change_in(*merits),
                    nearly_constant=judge.bar(measured, usual) is Fate.NEARLY_CONSTANT,
                )
            )
    found.sort(key=lambda each: (each.nearly_constant, judge.distance(key.metric, each.gap)))
    return Carriers(model=model, gap=group_value(gap), features=found, untried=untried)


def worth_dropping(carriers: Carriers | None, judge: Judge) -> list[str]:
    if carriers is None:
        return []
    metric, value = carriers.gap.metric, carriers.gap.value
    return [
        each.feature
        for each in carriers.features
        if not each.nearly_constant
        and judge.distance(metric, each.gap) < judge.distance(metric, value)
    ]
