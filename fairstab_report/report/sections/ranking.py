"""Every candidate against every criterion, with heatmaps and alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairstab_report.report.standings import (
    VERDICT_STATUS,
    VERDICT_WORDS,
    advantage,
    anchor,
    best_on_objective,
    compared_on,
    endorsed,
    further_misses,
    needs_note,
    objective_words,
    rows_note,
    state,
)
from fairstab_report.report.tables import (
    Cell,
    PageTable,
    TableRow,
    assessment_cell,
    figure_cell,
    headings,
    in_parts,
    number_cell,
    percent_cell,
)
from fairstab_report.report.wording import (
    accepted,
    count,
    join,
    lower_first,
    notes,
    number,
    percent,
    share_of_rows,
    where,
)
from fairstab_report.report.yardsticks import metric_yardstick
from fairstab_report.result.figures import FigureKey
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment, Standing, Status, Tier, Verdict

SHADES = 5


@dataclass(frozen=True)
class Passage:
    text: str
    table: PageTable | None


@dataclass(frozen=True)
class RankingSection:
    objective: str
    headline: str
    compared: str
    order: PageTable
    criteria: list[PageTable]
    heatmaps: list[PageTable]
    alternatives: Passage | None
    multiplicity: Passage | None


def build(result: Result) -> RankingSection | None:
    ranking, roles = result.selection.ranking, result.roles
    if len(result.candidates) < 2:
        return None
    heatmaps = {
        "Ranks on overall metrics": roles.overall,
        "Ranks on parity metrics, by each candidate's worst group": roles.parity,
    }
    return RankingSection(
        objective=objective_words(result),
        headline=lower_first(result.metrics[result.roles.accuracy].label),
        compared=compared_on(result),
        order=_order(result),
        criteria=criteria_tables(
            result,
            "Each candidate against each criterion",
            [s.assessments for s in ranking],
            judged=True,
        ),
        heatmaps=[
            table
            for caption, names in heatmaps.items()
            for table in _heatmap(result, caption, names)
            if len(ranking) > 1
        ],
        alternatives=_alternatives(result),
        multiplicity=_multiplicity(result),
    )


def _why(result: Result, standing: Standing) -> str:
    said = []
    if standing.tier is not Tier.MEETS:
        said.append(f"It {state(result, standing, brief=True)}.")
    if standing.tier is not Tier.MISSES or standing.verdict is Verdict.FAILS:
        further = further_misses(result, standing, brief=True)
        failed_before = any(a.refuted for a in standing.assessments)
        said += [f"On {name} it {words}." for name, words in further.items() if not failed_before]
    if standing.tier is result.selection.ranking[0].tier is not Tier.MISSES:
        said.append(_among_peers(result, standing))
    return " ".join(said)


def _among_peers(result: Result, standing: Standing) -> str:
    """Why it stands where it does in the leading tier."""
    ranking, objective = result.selection.ranking, objective_words(result)
    lead = ranking[0]
    if standing is lead:
        return "Recommended." if endorsed(result) else "It is first."
    if lead.objective is None and lead.candidate == result.selection.incumbent:
        return f"It cannot be shown better than {lead.candidate}, which has no {objective}."
    best = best_on_objective(result, [each for each in ranking if each.tier is lead.tier])
    if best is None or standing.objective is None:
        return f"It has no {objective}."
    if standing.rank != lead.rank:
        gap = number(advantage(result, best, standing), [0])
        return f"It is {gap} worse than {best.candidate} on {objective}."
    if lead.candidate == result.selection.incumbent:
        return f"It ties on {objective}, and a tie keeps the deployed model."
    return f"It ties on {objective}, with no more room on the other criteria."


def _objective_note(objective: MetricInfo) -> str:
    if objective.direction == "equal":
        return "worst distance from parity"
    return "worst group" if objective.parity else "the objective"


def _order(result: Result) -> PageTable:
    rows, objective = [], result.metrics[result.selection.objective]
    for standing in result.selection.ranking:
        name = standing.candidate
        role = "deployed" if name == result.selection.incumbent else ""
        cells = [
            Cell(str(standing.rank), "tied" if standing.tied else ""),
            Cell(
                "",
                status=VERDICT_STATUS[standing.verdict],
                word=VERDICT_WORDS[standing.verdict],
                style="left",
            ),
            Cell(_why(result, standing), style="left"),
            number_cell(standing.objective),
            percent_cell(standing.first_share, 0),
            Cell("yes" if standing.pareto else "no"),
        ]
        rows.append(
            TableRow(
                Cell(name, notes(role, needs_note(result, name)), link=f"#{anchor(result, name)}"),
                cells,
                style="chosen" if name == endorsed(result) else "",
            )
        )
    for candidate in result.candidates:
        if candidate.error:
            cells = [
                Cell(""),
                Cell("", status=Status.UNDEFINED, word="not trained", style="left"),
                Cell(candidate.error, style="left"),
            ]
            rows.append(TableRow(Cell(candidate.name), [*cells, *headings("", "", "")]))
    columns = [
        *headings("Candidate", "Rank"),
        Cell("Standing", style="left"),
        Cell("Why", style="left"),
        Cell(objective.label, _objective_note(objective)),
    ]
    return PageTable(
        "The ranking",
        [*columns, Cell("Comes first", "in resamples"), Cell("Pareto front")],
        rows,
        "ranking",
    )


def criteria_tables(
    result: Result, caption: str, assessments: Sequence[Sequence[Assessment]], *, judged: bool
) -> list[PageTable]:
    criteria = result.selection.criteria
    sizes = {attribute.name: len(attribute.groups) for attribute in result.data.attributes}
    many = [
        bool(c.within) or sum(sizes.get(name, 0) for name in c.attributes) > 2 for c in criteria
    ]
    rows = [
        TableRow(
            Cell(standing.candidate, rows_note(result, standing.candidate) if judged else ""),
            [
                assessment_cell(result, c, a, name_group=m)
                for c, a, m in zip(criteria, row, many, strict=True)
            ],
        )
        for standing, row in zip(result.selection.ranking, assessments, strict=True)
    ]
    columns = [Cell("Candidate"), *(Cell(f"{c.id} {c.label}", accepted(c)) for c in criteria)]
    return in_parts(PageTable(caption, columns, rows)) if criteria else []


def _heatmap(result: Result, caption: str, names: Sequence[str]) -> list[PageTable]:
    candidates = [standing.candidate for standing in result.selection.ranking]
    # One decision for everyone has perfect parity, and a leak high accuracy. Neither earns a rank.
    barred = [result.candidate(name).barred for name in candidates]
    columns = {}
    for name in names:
        yardstick = metric_yardstick(result, name)
        if compared_on(result):
            yardstick = replace(yardstick, test_set=result.selection.compared_on)
        values = [
            figure.value if (figure := yardstick.worst(each)) else None for each in candidates
        ]
        ranked = [value for value, skip in zip(values, barred, strict=True) if not skip]
        merits = [yardstick.merit(value) for value in ranked if value is not None]
        cells = []
        for value, skip in zip(values, barred, strict=True):
            if value is None or skip:
                cells.append(Cell("undefined" if value is None else "not ranked", style="quiet"))
                continue
            ahead = sum(merit > yardstick.merit(value) for merit in merits)
            cells.append(
                Cell(
                    str(ahead + 1),
                    number(value),
                    f"heat{min(SHADES * ahead // max(len(merits) - 1, 1), SHADES - 1)}",
                )
            )
        if merits:
            columns[yardstick.metric.label] = cells
    rows = [
        TableRow(Cell(name), [cells[at] for cells in columns.values()])
        for at, name in enumerate(candidates)
    ]
    return [PageTable(caption, headings("Candidate", *columns), rows, "heat")] if columns else []


def _alternatives(result: Result) -> Passage | None:
    found = result.selection.alternatives
    if found is None:
        return None
    headline = lower_first(result.metrics[result.roles.accuracy].label)
    role = (
        "the deployed model"
        if found.baseline == result.selection.incumbent
        else f"the best on {headline}"
    )
    how_many = count(len(found.candidates), "candidate is", "candidates are")
    measure = join(lower_first(result.metrics[name].label) for name in found.metrics)
    text = (
        f"{how_many if found.candidates else 'No candidate is'} "
        f"at least as good on {headline}, within noise, as {found.baseline}, {role}, with less "
        "disparity. "
        f"Disparity is the furthest that any group is from parity in {measure}; for "
        f"{found.baseline} it is {number(found.disparity)}."
    )
    if compared := compared_on(result):
        text += f" These figures compare the candidates on {compared}."
    rows = [
        TableRow(
            Cell(each.candidate, needs_note(result, each.candidate)),
            [
                number_cell(each.accuracy_gain),
                percent_cell(_share(result, each.candidate)),
                number_cell(each.disparity),
                Cell("yes" if each.beyond_noise else "no"),
            ],
        )
        for each in found.candidates
    ]
    change = f"Change in {headline}"
    columns = headings("Candidate", change, "Called positive", "Disparity", "Lower beyond noise")
    table = PageTable("Alternatives", columns, rows)
    if (share := _share(result, found.baseline)) is not None:
        text += (
            f" {found.baseline} calls {percent(share, 1)} positive, and disparity moves with that "
            "share."
        )
    else:
        table = table.without("Called positive")
    if found.at_another_share:
        text += (
            " Not counted, since their share of positive decisions on these people differs: "
            f"{join(found.at_another_share)}."
        )
    return Passage(text, table if rows else None)


def _share(result: Result, name: str) -> float | None:
    """What it calls positive, of the people whom the candidates are compared on."""
    record, data = result.candidate(name), result.data
    rate = record.figure(FigureKey(result.roles.rate, test_set=result.selection.compared_on))
    if record.rule is None or record.rule.share is None or rate is None or rate.value is None:
        return None
    return rate.value if data.favorable == data.positive else 1 - rate.value


def _multiplicity(result: Result) -> Passage | None:
    found = result.selection.multiplicity
    if found is None:
        return None
    overall, headline = found.figures[0], lower_first(result.metrics[result.roles.accuracy].label)
    text = (
        f"{found.candidates[0]} is the best on {headline}, and ties with "
        f"{join(found.candidates[1:])}. For "
        f"{share_of_rows(overall.value, result.data.weight)}, the decision depends on which of "
        "them is chosen."
    )
    rows = [
        TableRow(Cell(where(result, f) or "Everyone"), [Cell(f"{f.n:,}"), figure_cell(f)])
        for f in found.figures
    ]
    columns = headings("Group", "People", "Share")
    return Passage(text, PageTable("Decisions that depend on the choice", columns, rows, "flat"))
