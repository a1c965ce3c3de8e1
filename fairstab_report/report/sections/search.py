"""The search: its finalists, the features behind the worst gap, and the front of all trials."""

from dataclasses import dataclass

from fairstab_report.report.charts import (
    INK,
    Chart,
    Point,
    Series,
    make_chart,
    pareto_series,
    style,
)
from fairstab_report.report.finalists import baseline_words, search_outcome, standing_words, trade
from fairstab_report.report.standings import compared_on, objective_words
from fairstab_report.report.tables import (
    Cell,
    PageTable,
    TableRow,
    headings,
    number_cell,
)
from fairstab_report.report.wording import count, join, lower_first, number, where
from fairstab_report.report.yardsticks import objective_title, title_of
from fairstab_report.result.model import Result
from fairstab_report.result.search import (
    Carriers,
    Change,
    Contrast,
    Effect,
    Fate,
    Finalist,
    GroupValue,
    Reason,
    Search,
    Showing,
)
from fairstab_report.result.selection import Status

EFFECT_STATUS = {Effect.GAIN: Status.MET, Effect.COST: Status.FAILED}
FINALIST_COLOUR = "#b83250"
CONTENDING = (Fate.DROPPED, Fate.SHORTLISTED, Fate.FINALIST)


@dataclass(frozen=True)
class FinalistPart:
    name: str
    text: str
    table: PageTable | None
    config: str


@dataclass(frozen=True)
class SearchSection:
    outcome: str
    tried: str
    gaps: str
    compared: str
    finalists: list[FinalistPart]
    charts: list[Chart]
    carriers: PageTable | None


def build(result: Result) -> SearchSection | None:
    if (search := result.search) is None:
        return None
    charts = [
        _chart(result, search, "Disparity", "disparity"),
        _chart(result, search, result.metrics[result.roles.churn].label, "churn"),
    ]
    return SearchSection(
        outcome=search_outcome(result),
        tried=_tried(search),
        gaps=join(lower_first(result.metrics[name].label) for name in search.gaps),
        compared=compared_on(result),
        finalists=[_finalist(result, search, each) for each in search.finalists],
        charts=list(filter(None, charts)),
        carriers=_carriers(result, search.carriers) if search.carriers else None,
    )


def _tried(search: Search) -> str:
    trials = search.trials
    models = [trial.model for trial in trials]
    each = join(f"{models.count(model):,} of {model}" for model in dict.fromkeys(models))
    changes = {
        "had reweighing": sum(bool(trial.level) for trial in trials),
        "left out a feature": sum(trial.dropped != search.never_used for trial in trials),
    }
    text = f"It made {count(len(trials), 'trial')}: {each}."
    if made := join(f"{number:,} {change}" for change, number in changes.items() if number):
        text += f" Of these, {made}."
    if search.never_used:
        text += f" None had {join(search.never_used)}: a protected attribute or a leak."
    return text


def _reason(result: Result, reason: Reason) -> str:
    objective = objective_words(result)
    return {
        Reason.BEST: f"the best on {objective}, within noise, of those that met the criteria",
        Reason.NEAREST: "the nearest to the criteria, which no shortlisted trial met",
        Reason.STEADIEST: "the steadiest",
        Reason.LEAST_DISPARATE: "the least disparate",
    }[reason]


def _finalist(result: Result, search: Search, finalist: Finalist) -> FinalistPart:
    why = join(_reason(result, reason) for reason in finalist.reasons)
    if finalist is not search.finalists[0]:
        why += (
            f" of those as good on {objective_words(result)} as trial {search.finalists[0].trial}"
        )
    text = (
        f"On the search's people it was {why}. In the audit it {standing_words(result, finalist)}."
    )
    if not finalist.contrasts:
        return FinalistPart(finalist.candidate, text, None, finalist.config)
    text += f" Against {baseline_words(result, search)}, it {trade(result, finalist)}."
    columns = [
        *headings("Metric", str(search.baseline), "The finalist"),
        Cell("Change", "paired 95% interval"),
        Cell("Effect", style="left"),
    ]
    rows = [_contrast_row(result, each) for each in finalist.contrasts]
    table = PageTable(f"{finalist.candidate} against {search.baseline}", columns, rows)
    return FinalistPart(finalist.candidate, text, table, finalist.config)


def _value_cell(result: Result, found: GroupValue | None) -> Cell:
    return number_cell(found.value, where(result, found)) if found else Cell("none", style="quiet")


def _change_cell(change: Change | None) -> Cell:
    if change is None:
        return Cell("")
    ends = f"{number(change.low, [0])} to {number(change.high, [0])}"
    return Cell(number(change.value, [0]), ends, value=change.value)


def _contrast_row(result: Result, contrast: Contrast) -> TableRow:
    metric, effect = result.metrics[contrast.after.metric], contrast.effect
    remark = {"equal": "change in the distance from parity", "none": "change in the room it has"}
    told = Cell(effect or "", style="left quiet")
    if effect in EFFECT_STATUS:
        told = Cell("", status=EFFECT_STATUS[effect], word=effect, style="left")
    return TableRow(
        Cell(
            title_of(metric, contrast.attributes),
            remark.get(metric.direction, "") if effect else "",
        ),
        [
            _value_cell(result, contrast.before),
            _value_cell(result, contrast.after),
            _change_cell(contrast.change),
            told,
        ],
    )


def _carriers(result: Result, carriers: Carriers) -> PageTable:
    gap, objective = carriers.gap, result.metrics[result.selection.objective]
    label = result.metrics[gap.metric].label
    rows = [
        TableRow(
            Cell(each.feature, "nearly constant without it" if each.nearly_constant else ""),
            [number_cell(each.gap), *map(_change_cell, (each.gap_change, each.objective_change))],
        )
        for each in carriers.features
    ]
    columns = [
        Cell("Left out"),
        Cell(label, "what is left"),
        Cell("Change in it", "paired 95% interval"),
        Cell(f"Change in {lower_first(objective_title(objective))}", "paired 95% interval"),
    ]
    remarks = [
        "These are on the search's people, and the intervals are for these very fits. Features "
        "that stand in for one another can each show little."
    ]
    if (deployed := result.selection.incumbent) and deployed != carriers.model:
        remarks.append(
            f"{deployed} cannot be fitted without a feature here, so {carriers.model} stands in."
        )
    if carriers.untried:
        remarks.append(
            f"Not tried: the {count(carriers.untried, 'feature')} least associated with "
            f"{gap.attribute}."
        )
    caption = (
        f"The worst gap of {carriers.model}, allowing for noise: {lower_first(label)} of "
        f"{number(gap.value)} for {where(result, gap)}"
    )
    return PageTable(caption, columns, rows, "flat", [" ".join(remarks)])


def _chart(result: Result, search: Search, title: str, field: str) -> Chart | None:
    objective = result.metrics[result.selection.objective]

    def point(name: str, showing: Showing | None, tag: str) -> list[Point]:
        if showing is None or showing.objective is None or (x := getattr(showing, field)) is None:
            return []
        hover = f"{name}\n{objective.label}: {number(showing.objective)}\n{title}: {number(x)}"
        return [Point(x, showing.objective, hover, tag=tag)]

    by_model: dict[str, list[Point]] = {trial.model: [] for trial in search.trials}
    finalists, contenders = list[Point](), list[Point]()
    for trial in search.trials:
        chosen, name = trial.fate is Fate.FINALIST, f"{trial.model} trial {trial.number}"
        found = point(
            f"{name}, {trial.fate}", trial.showing, f"trial {trial.number}" if chosen else ""
        )
        (finalists if chosen else by_model[trial.model]).extend(found)
        contenders += found if trial.fate in CONTENDING else []
    deployed = result.selection.incumbent
    references = [
        each
        for name, showing in search.references.items()
        for each in point(name, showing, f"{name}, deployed" if name == deployed else name)
    ]
    sign = 1 if objective.direction == "higher" else -1
    series = [
        *(
            Series(f"Trials of {model}", *style(at), "hollow", points)
            for at, (model, points) in enumerate(by_model.items())
        ),
        pareto_series(contenders, lambda x: -x, lambda y: sign * y),
        Series("Finalists", FINALIST_COLOUR, "star", "dots", finalists),
        Series("The config's models", INK, "square", "dots", references),
    ]
    heading = f"{objective.label} against {lower_first(title)}, on the search's people"
    return make_chart(heading, series, title, objective_title(objective), size="half")
