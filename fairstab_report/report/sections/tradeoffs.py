"""One criterion against another, with the accepted region and the Pareto front."""

from dataclasses import dataclass, replace

from fairstab_report.report.charts import (
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
    pareto_series,
    span_of,
)
from fairstab_report.report.standings import rows_note
from fairstab_report.report.wording import join
from fairstab_report.report.yardsticks import Yardstick, family_yardstick, metric_yardstick
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result

PAIRS = (
    ("{} against error parity", Family.ERROR_PARITY, Family.ACCURACY),
    ("{} against stability", Family.STABILITY, Family.ACCURACY),
    ("Error parity against stability parity", Family.STABILITY_PARITY, Family.ERROR_PARITY),
)
# With more candidates than this, only the first has its intervals and label drawn.
MOST_IN_DETAIL = 30


@dataclass(frozen=True)
class TradeoffsSection:
    charts: list[Chart]
    crowded: bool
    own_rows: str


def build(result: Result) -> TradeoffsSection | None:
    yardsticks = {family: family_yardstick(result, family) for family in Family}
    headline = result.metrics[result.roles.accuracy]
    if headline.priced:  # Whatever C1 asks for, this is what the errors come to.
        yardsticks[Family.ACCURACY] = metric_yardstick(result, headline.name)
    name = yardsticks[Family.ACCURACY].metric.label
    charts = [
        _chart(result, title.format(name), yardsticks[x], yardsticks[y]) for title, x, y in PAIRS
    ]
    crowded = len(result.candidates) > MOST_IN_DETAIL
    own_rows = [
        f"{c.name} is {note}" for c in result.candidates if (note := rows_note(result, c.name))
    ]
    return (
        TradeoffsSection(list(filter(None, charts)), crowded, join(own_rows, 4))
        if any(charts)
        else None
    )


def _tag(candidate: CandidateRecord) -> str:
    if candidate.has_levels:
        return f"{candidate.level:g}"
    return candidate.intervention_label if candidate.level else ""


def _chart(result: Result, title: str, across: Yardstick, up: Yardstick) -> Chart | None:
    points: dict[str, list[Point]] = {model: [] for model in model_styles(result)}
    contenders = []
    lead = result.selection.ranking[0].candidate
    for candidate in result.candidates:
        x, y = across.figure(candidate.name), up.figure(candidate.name)
        if x is None or y is None or x.value is None or y.value is None:
            continue
        point = Point(x.value, y.value, f"{candidate.name}\n{up.describe(y)}\n{across.describe(x)}")
        if len(result.candidates) <= MOST_IN_DETAIL or candidate.name == lead:
            x_span, y_span = span_of(x.low, x.high), span_of(y.low, y.high)
            point = replace(point, x_span=x_span, y_span=y_span, tag=_tag(candidate))
        points[candidate.model].append(point)
        if not candidate.barred:
            contenders.append(point)
    if sum(map(len, points.values())) < 2:
        return None
    series = [
        Series(model, *style, "dots", points[model])
        for model, style in model_styles(result).items()
    ]
    series.append(pareto_series(contenders, across.merit, up.merit))
    return make_chart(
        title,
        series,
        across.title,
        up.title,
        x_range=across.accepted,
        y_range=up.accepted,
        wide=True,
    )
