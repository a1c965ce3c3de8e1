"""Review annexes: the rows that they rest on, and one annex for each profile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fairstab_report.report.annexes import eu_ai_act, four_fifths, local_law_144
from fairstab_report.report.annexes.parts import Annex
from fairstab_report.report.facts import favorable
from fairstab_report.report.wording import count, join, people
from fairstab_report.result.model import Result

PROFILES: dict[str, Callable[[Result, str], Annex]] = {
    "nyc_ll144": local_law_144.build,
    "us_four_fifths": four_fifths.build,
    "eu_ai_act": eu_ai_act.build,
}


@dataclass(frozen=True)
class AnnexesSection:
    subject: str
    basis: str
    annexes: list[Annex]


def build(result: Result) -> AnnexesSection | None:
    if not result.profiles:
        return None
    name = (
        result.subject if result.standing(result.subject) else result.selection.ranking[0].candidate
    )
    annexes = [PROFILES[key](result, name) for key in result.profiles]
    return AnnexesSection(name, " ".join(_basis(result, name)), annexes)


def _basis(result: Result, name: str) -> Iterator[str]:
    data, record = result.data, result.candidate(name)
    counted, splits = record.people[record.judged_on], len(result.seeds(record, record.judged_on))
    yield f"They count {people(counted)}."
    if data.left_out:
        reasons = join(f"{rows:,} ({reason})" for reason, rows in data.left_out.items())
        yield f"Of the {count(data.rows_read, 'row')} read, these were left out: {reasons}."
    if counted < data.people:
        yield f"The audit has {people(data.people - counted)} more, on whom {name} was not tested."
    if splits > 1:
        yield f"Each rate is a mean over {splits} samples of them, each with a fit of its own."
    if data.people < data.rows_used:
        yield "Someone with several rows counts once among the people, and once a row in the rates."
    if data.weight:
        yield f"Rates are weighted by {data.weight}, and counts of people are not."
    yield favorable(result)
    if record.has_scores and not data.amounts:
        side = "higher" if data.favorable == data.positive else "lower"
        yield f"A {side} score is taken as the more favorable."
