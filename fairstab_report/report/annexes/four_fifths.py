"""The US Uniform Guidelines on Employee Selection Procedures."""

from dataclasses import replace

from fairstab_report.report.annexes.parts import (
    FOUR_FIFTHS,
    TRUE_HIGHEST,
    Annex,
    checklist,
    exclusion_note,
    item,
    over_highest,
)
from fairstab_report.report.tables import Cell, PageTable, TableRow, figure_cell, headings
from fairstab_report.report.wording import SIGNIFICANCE, where
from fairstab_report.result.candidates import PairTest
from fairstab_report.result.figures import Figure
from fairstab_report.result.model import Result

METHOD = (
    "Each group is tested against the one that its ratio divides by, with Fisher's exact test, or "
    "by its interval where groups overlap, and a correction for that one having been picked as the "
    "highest. The shortfall is how many more of the group would be favored at that one's rate."
)


def _reading(ratio: Figure) -> str:
    if ratio.value is None:
        return ""
    if ratio.value < FOUR_FIFTHS:
        return (
            "below"
            if ratio.high is not None and ratio.high < FOUR_FIFTHS
            else "below, within noise"
        )
    return "not below" if (ratio.low or 0) >= FOUR_FIFTHS else "not below, within noise"


def _test_cell(result: Result, test: PairTest) -> Cell:
    against = f"against {result.group_label(test.attribute, test.against)}"
    if test.p_value is None:
        return Cell("not tested", against, "quiet")
    size = f"p = {test.p_value:.2g}" if test.p_value >= 0.001 else "p < 0.001"
    return Cell("yes" if test.p_value < SIGNIFICANCE else "no", f"{against}, {size}")


def _table(result: Result, name: str, attribute: str) -> PageTable:
    roles, record = result.roles, result.candidate(name)

    def unshrunk(metric: str) -> list[Figure]:
        """From probabilities, the value by regression, in the interval that spans both."""
        pairs = (
            (f, record.regressed(f, record.judged_on))
            for f in result.figures(name, metric, attribute)
        )
        return [figure._replace(value=other.value) if other else figure for figure, other in pairs]

    rates = {figure.group: figure for figure in unshrunk(roles.rate)}
    tests = {
        test.group: test
        for test in result.candidate(name).pair_tests
        if (test.metric, test.attribute) == (roles.rate, attribute)
    }
    highest = next((rates[test.against] for test in tests.values()), None)
    standard = (highest.value or 0) if highest else 0
    top = max(rates.values(), key=lambda figure: figure.value or 0)
    rows = []
    for ratio in unshrunk(roles.impact):
        rate, test = rates[ratio.group], tests.get(ratio.group)
        short = max(standard - (rate.value or 0), 0) * rate.n
        cells = [
            Cell(f"{rate.n:,}"),
            figure_cell(rate),
            figure_cell(ratio),
            Cell(over_highest(rate.value, top.value) if rate.value is not None else ""),
            Cell(_reading(ratio)),
            _test_cell(result, test)
            if test
            else Cell("highest" * (rate is highest), style="quiet"),
            Cell(f"{short:,.0f}" if test else ""),
        ]
        rows.append(TableRow(Cell(where(result, ratio)), cells))
    columns = [
        *headings("Group", "People", result.metrics[roles.rate].label),
        *headings(result.metrics[roles.impact].label, TRUE_HIGHEST, "Against 0.8", "Significant"),
        Cell("Shortfall", "in people"),
    ]
    estimated = result.is_estimated(attribute)
    how = ", by regression on its probabilities; the intervals span the weighted estimates too"
    table = PageTable(f"Impact ratios by {attribute}{how if estimated else ''}", columns, rows)
    if result.data.weight:  # A gap between weighted rates is no number of people.
        table = table.without("Shortfall")
    if highest and (top.value or 0) > standard:
        return replace(table, notes=[exclusion_note(result.group_label(attribute, top.group))])
    return table.without(TRUE_HIGHEST)


def build(result: Result, name: str) -> Annex:
    tables = [_table(result, name, attribute) for attribute in result.attribute_names]
    tables[-1] = replace(tables[-1], notes=[*tables[-1].notes, METHOD])
    ratios = result.figures(name, result.roles.impact, *result.attribute_names)
    defined, decides = any(f.value is not None for f in ratios), result.candidate(name).decides
    found = result.selection.alternatives
    searched = ", and the record of the search after it" if result.search else ""
    no_ratio = "No group has a ratio. The tables below say why."
    items = checklist(
        item(
            "Each group's selection rate against the highest, §\u00a01607.4(D)",
            "The tables below" if decides and defined else "",
            no_ratio
            if decides
            else "The score selects nobody, so the tables below have scoring rates. Give it a "
            "threshold.",
        ),
        item(
            "Whether a gap is significant, or rests on small numbers, §\u00a01607.4(D)",
            "The intervals and tests below" if defined else "",
            no_ratio,
        ),
        item(
            "Equally valid alternatives with less impact, §\u00a01607.3(B)",
            f"Alternatives, under the ranking{searched}"
            if found and result.roles.impact in found.metrics
            else "",
            "Audit other candidates beside this one, with true labels, outputs for every group and "
            "no leak.",
            "#ranking",
        ),
        item(
            "A study of the procedure's validity",
            "",
            "Accuracy on the labels is no validity study. Supply one.",
        ),
    )
    citation = (
        "Uniform Guidelines on Employee Selection Procedures, 29 CFR §§\u00a01607.3(B) and "
        "1607.4(D), of 1978. A ratio under 0.8 is generally evidence of adverse impact; a "
        "smaller gap can count if significant, and a larger one may not if the numbers are "
        "small. An equally valid alternative with less impact is to be preferred. A rescission was "
        "pending in 2026: check whether the text is in force."
    )
    return Annex("The US four-fifths rule", citation, items, tables)
