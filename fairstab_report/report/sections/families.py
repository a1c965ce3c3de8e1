"""Stability and its parity for each model and level."""

from typing import Any

from fairstab_report.report.charts import (
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
    named_axis,
    span_of,
)
from fairstab_report.report.formats import number
from fairstab_report.report.views import View, family_view, metric_view
from fairstab_report.result.model import Result

NARROW_LABEL = 28


def build(result: Result) -> dict[str, Any] | None:
    stability = metric_view(result, "label_stability")
    values = {
        c.name: figure.value
        for c in result.candidates
        if not c.constant and (figure := stability.figure(c.name))
    }
    if len(values) < 2:
        return None
    attributes = family_view(result, "C4").attributes
    views = [stability, metric_view(result, "label_stability_ratio", attributes)]
    views += [metric_view(result, "std"), metric_view(result, "std_difference", attributes)]
    least, *_, most = sorted(values, key=lambda name: values[name] or 0)
    return {
        "text": (
            f"Label stability runs from {number(values[least])} for {least} to "
            f"{number(values[most])} for {most}."
        ),
        "charts": list(filter(None, (_chart(result, view) for view in views))),
    }


def _chart(result: Result, view: View) -> Chart | None:
    shown = [(c, figure) for c in result.candidates if (figure := view.figure(c.name))]
    points: dict[str, list[Point]] = {model: [] for model in model_styles(result)}
    for row, (candidate, figure) in enumerate(shown):
        hover = f"{candidate.name}\n{view.describe(figure)}"
        points[candidate.model].append(
            Point(figure.value or 0, row, hover, span_of(figure.low, figure.high))
        )
    series = [
        Series("", *style, "dots", points[model]) for model, style in model_styles(result).items()
    ]
    names = [candidate.name for candidate, _ in shown]
    wide = any(len(name) > NARROW_LABEL for name in names)
    return make_chart(view.title, series, "", named_axis(names), x_range=view.accepted, wide=wide)
