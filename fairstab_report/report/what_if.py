"""The criteria as the what-if panel offers them."""

import json
import math
from dataclasses import dataclass

from fairstab_report.result.figures import OVERALL
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Criterion


@dataclass(frozen=True)
class Adjustable:
    """`entry` is how a config gives the criterion, less its range, if a config can.

    An arrow key moves a threshold by `step`, and a slider runs from `least` to `most`.
    """

    criterion: Criterion
    entry: str
    step: float
    least: float
    most: float


def adjustable(result: Result) -> list[Adjustable]:
    found = []
    for at, criterion in enumerate(result.selection.criteria):
        spans = (standing.assessments[at].value_span for standing in result.selection.ranking)
        values = [end for span in spans for end in span or ()]
        values += [end for end in criterion.accepted if end is not None]
        size = max(map(abs, values), default=0) or 1
        step = 10.0 ** (math.floor(math.log10(size / 2)) - 1)
        least, most = math.floor(min(values) / step) - 2, math.ceil(max(values) / step) + 2
        found.append(
            Adjustable(criterion, _entry(result, criterion), step, least * step, most * step)
        )
    return found


def _entry(result: Result, criterion: Criterion) -> str:
    if criterion.behind_best:
        return ""
    first, *others = dict.fromkeys(result.scope(each)[0] for each in criterion.attributes)
    keys = {
        "metric": criterion.metric,
        "group": None if others or first == OVERALL else first,
        "within": criterion.within,
    }
    return ", ".join(f"{key}: {_scalar(value)}" for key, value in keys.items() if value)


def _scalar(text: str) -> str:
    """Quoted, so that no name is read as a number, a truth value or YAML's own syntax."""
    return json.dumps(text, ensure_ascii=False)
