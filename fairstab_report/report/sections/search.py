"""The record of the search: its finalists, the features behind the worst gap, and every trial."""

import json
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
from fairstab_report.report.tables import Cell, PageTable, TableRow, headings
from fairstab_report.report.wording import count, join, lower_first, notes, number, percent, where
from fairstab_report.report.yardsticks import title_of
from fairstab_report.result.metrics import MetricInfo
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
    TrialRecord,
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
    trials: PageTable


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
        trials=_trials(result, search),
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
    return Cell(number(found.value), where(result, found)) if found else Cell("none", style="quiet")


def _change_cell(change: Change | None) -> Cell:
    if change is None:
        return Cell("")
    return Cell(
        number(change.value, [0]), f"{number(change.low, [0])} to {number(change.high, [0])}"
    )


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


def _objective_title(objective: MetricInfo) -> str:
    if objective.direction == "equal":
        return f"{objective.label}, worst distance from parity"
    return f"{objective.label}, worst group" if objective.parity else objective.label


def _carriers(result: Result, carriers: Carriers) -> PageTable:
    gap, objective = carriers.gap, result.metrics[result.selection.objective]
    label = result.metrics[gap.metric].label
    rows = [
        TableRow(
            Cell(each.feature, "nearly constant without it" if each.nearly_constant else ""),
            [Cell(number(each.gap)), *map(_change_cell, (each.gap_change, each.objective_change))],
        )
        for each in carriers.features
    ]
    columns = [
        Cell("Left out"),
        Cell(label, "what is left"),
        Cell("Change in it", "paired 95% interval"),
        Cell(f"Change in {lower_first(_objective_title(objective))}", "paired 95% interval"),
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
    return PageTable(caption, columns, rows, notes=[" ".join(remarks)])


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
            Series(f"Trials of {model}", style(at)[0], "circle", "dots", by_model[model])
            for at, model in enumerate(by_model)
        ),
        pareto_series(contenders, lambda x: -x, lambda y: sign * y),
        Series("Finalists", FINALIST_COLOUR, "diamond", "dots", finalists),
        Series("The config's models", INK, "square", "dots", references),
    ]
    heading = f"{objective.label} against {lower_first(title)}, on the search's people"
    return make_chart(heading, series, title, _objective_title(objective), wide=True)


def _setting_words(trial: TrialRecord, search: Search) -> str:
    dropped = [name for name in trial.dropped if name not in search.never_used]
    return notes(
        trial.model,
        ", ".join(f"{key} {json.dumps(value)}" for key, value in trial.settings.items()),
        f"reweighing {trial.level:g} by {trial.attribute}" if trial.level else "",
        f"without {join(dropped, len(dropped))}" if dropped else "",
    )


def _showing_cells(showing: Showing | None) -> list[Cell]:
    if showing is None:
        return headings("", "", "", "", "")
    return [
        *(
            Cell("" if each is None else number(each))
            for each in (showing.objective, showing.disparity, showing.churn)
        ),
        Cell("" if showing.share is None else percent(showing.share, 1)),
        Cell(", ".join(showing.misses) or "none"),
    ]


def _trials(result: Result, search: Search) -> PageTable:
    rows = [
        TableRow(
            Cell(""),
            [
                Cell(f"{name}, as in the config", style="settings"),
                *_showing_cells(showing),
                Cell(""),
            ],
        )
        for name, showing in search.references.items()
    ]
    rows += [
        TableRow(
            Cell(str(trial.number)),
            [
                Cell(_setting_words(trial, search), style="settings"),
                *_showing_cells(trial.showing),
                Cell(trial.fate, style="left"),
            ],
            style="chosen" if trial.fate is Fate.FINALIST else "",
        )
        for trial in search.trials
    ]
    objective, churn = (result.metrics[n] for n in (result.selection.objective, result.roles.churn))
    columns = [Cell("Trial"), Cell("Model and settings", style="left")]
    columns += headings(_objective_title(objective), "Disparity", churn.label)
    columns += [*headings("Called positive", "Misses"), Cell("Outcome", style="left")]
    table = PageTable("Every trial, on the search's people", columns, rows, "trials")
    return table.without("Called positive") if result.data.amounts else table
