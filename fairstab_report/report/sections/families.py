"""Stability and its parity for each model and level."""

from dataclasses import dataclass

from fairstab_report.report.charts import (
    Chart,
    Point,
    Series,
    model_styles,
    named_axis,
)
from fairstab_report.report.wording import number
from fairstab_report.report.yardsticks import (
    Yardstick,
    caveats,
    chart_against,
    family_yardstick,
    metric_yardstick,
)
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result


@dataclass(frozen=True)
class FamiliesSection:
    text: str
    charts: list[Chart]


def build(result: Result) -> FamiliesSection | None:
    roles = result.roles
    stability = metric_yardstick(result, roles.stability)
    values = {
        c.name: figure.value
        for c in result.candidates
        if not c.constant and (figure := stability.figure(c.name))
    }
    if len(values) < 2:
        return None
    attributes = family_yardstick(result, Family.STABILITY_PARITY).attributes
    yardsticks = [stability, metric_yardstick(result, roles.stability_parity, attributes)]
    yardsticks += [
        metric_yardstick(result, roles.spread),
        metric_yardstick(result, roles.spread_gap, attributes),
    ]
    least, *_, most = sorted(values, key=lambda name: values[name] or 0)
    text = (
        f"{stability.metric.label} runs from {number(values[least])} for {least} to "
        f"{number(values[most])} for {most}."
    )
    if result.method.predictor == "ensemble":
        text += " These figures are of single members, not of the ensemble that decides."
    return FamiliesSection(text, list(filter(None, (_chart(result, each) for each in yardsticks))))


def _chart(result: Result, yardstick: Yardstick) -> Chart | None:
    shown = [(c, figure) for c in result.candidates if (figure := yardstick.figure(c.name))]
    points: dict[str, list[Point]] = {model: [] for model in model_styles(result)}
    for row, (candidate, figure) in enumerate(shown):
        hover = f"{candidate.name}\n{yardstick.describe(figure)}"
        points[candidate.model].append(Point(figure.value or 0, row, hover, figure.limits))
    series = [
        Series("", *style, "dots", points[model]) for model, style in model_styles(result).items()
    ]
    names = [candidate.name for candidate, _ in shown]
    caption = caveats(result, names, yardstick)
    return chart_against(
        yardstick.title, series, yardstick, named_axis(names), caption=caption, size="half"
    )
