"""How many fitted models meet each criterion, alone and together."""

from dataclasses import dataclass

from fairstab_report.report.charts import (
    Axis,
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
    named_axis,
    numeric_axis,
)
from fairstab_report.report.tables import Cell, PageTable, TableRow, headings
from fairstab_report.report.wording import count, join, lower_first, output_word
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result


@dataclass(frozen=True)
class FunnelSection:
    text: str
    chart: Chart | None
    table: PageTable


def build(result: Result) -> FunnelSection | None:
    steps, ranking = result.selection.funnel, result.selection.ranking
    totals = [sum(step.counts.values()) for step in steps]
    counted = [s for s in ranking if not (s.has_set_aside or result.candidate(s.candidate).barred)]
    if not steps or len(counted) < 2:
        return None
    names = [" + ".join(step.families) or "All fitted" for step in steps]
    labels = [
        f"{name} {_subject(result, step.families[0])}" if len(step.families) == 1 else name
        for name, step in zip(names, steps, strict=True)
    ]
    models = {
        model: style for model, style in model_styles(result).items() if model in steps[0].counts
    }
    series, reached = [], [0] * len(steps)
    for position, (model, style) in enumerate(models.items(), 1):
        points = []
        for at, step in enumerate(steps):
            start, reached[at] = reached[at], reached[at] + step.counts[model]
            hover = f"{model}\n{labels[at]}: {step.counts[model]} of {steps[0].counts[model]}"
            tag = str(totals[at]) if position == len(models) else ""
            points.append(Point(reached[at], at, hover, (start, reached[at]), tag=tag))
        series.append(Series(model, *style, "bars", points))
    axis = numeric_axis("Fitted models", [0, max(totals[0], 4)])
    axis = Axis(axis.title, (0, axis.span[1]), [tick for tick in axis.ticks if tick[0] >= 0])
    rows = [
        TableRow(Cell(model), headings(*(str(step.counts[model]) for step in steps)))
        for model in models
    ]
    text = f"Of {count(totals[0], 'fitted model')}, {totals[1]:,} met {labels[1]}"
    if len(steps) > 2:
        text += f", and {totals[-1]:,} met every criterion"
    for standing in ranking:
        if standing.has_set_aside:
            text += f". That leaves out {standing.candidate}, which is not held to every criterion"
    if any(candidate.leaks for candidate in result.candidates):
        text += ". Fits that learn from a leak are left out"
    if constant := [candidate.name for candidate in result.candidates if candidate.constant]:
        text += f". Left out for giving everyone the same {output_word(result)}: {join(constant)}"
    return FunnelSection(
        f"{text}.",
        make_chart(
            "Fitted models that meet the criteria", series, axis, named_axis(labels), size="wide"
        ),
        PageTable("The same, by model", headings("Model", *names), rows),
    )


def _subject(result: Result, family: Family) -> str:
    """What a family's criteria are on. A selection rate is in C1 or C2, and is no error."""
    metrics = [result.metrics[c.metric] for c in result.selection.criteria if c.family is family]
    labels = list(dict.fromkeys(lower_first(metric.label) for metric in metrics))
    if len(labels) > 1 and all(metric.family != "outcome" for metric in metrics):
        return family.words
    return join(labels, 2) if len(labels) < 3 else f"({len(metrics)} criteria)"
