"""The criteria on the holdout and on each further test set."""

from fairstab_report.report.sections.ranking import criteria_tables
from fairstab_report.report.tables import PageTable
from fairstab_report.result.model import Result


def build(result: Result) -> list[PageTable]:
    ranking = result.selection.ranking
    return [
        table
        for name in ranking[0].confirmations
        for table in criteria_tables(
            result,
            f"The criteria on {name}",
            [s.confirmations[name] for s in ranking],
            judged=False,
        )
    ]
