"""Every trial of the search, as a record that can be filed."""

import json

from fairstab_report.report.tables import (
    Cell,
    PageTable,
    TableRow,
    headings,
    number_cell,
    percent_cell,
)
from fairstab_report.report.wording import join, notes
from fairstab_report.report.yardsticks import objective_title
from fairstab_report.result.model import Result
from fairstab_report.result.search import Fate, Search, Showing, TrialRecord


def build(result: Result) -> PageTable | None:
    if (search := result.search) is None:
        return None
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
    columns += headings(objective_title(objective), "Disparity", churn.label)
    columns += [*headings("Called positive", "Misses"), Cell("Outcome", style="left")]
    table = PageTable("Every trial, on the search's people", columns, rows, "trials")
    return table.without("Called positive") if result.data.amounts else table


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
            Cell("") if each is None else number_cell(each)
            for each in (showing.objective, showing.disparity, showing.churn)
        ),
        Cell("") if showing.share is None else percent_cell(showing.share),
        Cell(", ".join(showing.misses) or "none"),
    ]
