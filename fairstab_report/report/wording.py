"""Numbers, ranges and lists in words."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist

from fairstab_report.result.candidates import Confusion
from fairstab_report.result.curves import ShareLine
from fairstab_report.result.figures import OVERALL, Figure, open_ended
from fairstab_report.result.model import Result
from fairstab_report.result.search import GroupValue
from fairstab_report.result.selection import Assessment, Criterion

MINUS = "\u2212"
SIGNIFICANCE = 0.05


def number(value: float | None, apart_from: Iterable[float | None] = ()) -> str:
    """Three decimals, or fewer from 100 up; more for two digits, or to tell it from a threshold."""
    if value is None:
        return "undefined"
    others = [other for other in apart_from if other is not None and abs(other - value) > 2e-9]
    size = math.floor(math.log10(abs(value))) if 1e-8 < abs(value) < math.inf else 0
    least = max(3 - max(size - 1, 0), 0) if size > -3 else 1 - size
    digits = next(
        (d for d in range(least, 9) if all(round(value, d) != round(other, d) for other in others)),
        9,
    )
    return f"{value:z,.{digits}f}".replace("-", MINUS)


def short(value: float) -> str:
    return (f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:z.6g}").replace("-", MINUS)


def percent(share: float | None, digits: int = 0) -> str:
    return "not shown" if share is None else f"{share:.{digits}%}"


def interval(figure: Figure | Assessment, apart_from: Sequence[float | None] = ()) -> str:
    if figure.value is None:
        return ""
    low = "no lower limit" if figure.low is None else number(figure.low, apart_from)
    high = "no upper limit" if figure.high is None else number(figure.high, apart_from)
    return f"{low} to {high}"


def is_significant(figure: Figure) -> bool:
    return figure.p_value is not None and figure.p_value < SIGNIFICANCE


def widening(looks: int) -> float:
    """What a 95% interval is multiplied by, to allow for so many of them."""
    quantile = NormalDist().inv_cdf
    return quantile(SIGNIFICANCE / 2 / max(looks, 1)) / quantile(SIGNIFICANCE / 2)


def accepted(criterion: Criterion) -> str:
    return range_words(*open_ended(*criterion.accepted))


def range_words(low: float, high: float) -> str:
    if math.isinf(low):
        return f"at most {short(high)}"
    return f"at least {short(low)}" if math.isinf(high) else f"{short(low)} to {short(high)}"


def where(result: Result, about: Assessment | Figure | Confusion | ShareLine | GroupValue) -> str:
    """The group that a figure is about if it is not everyone, and its segment if it has one."""
    if about.attribute is None or about.group is None:
        return ""
    attribute, segment = result.scope(about.attribute)
    if attribute == OVERALL:
        return segment
    group = f"{attribute}: {result.group_label(attribute, about.group)}"
    return f"{group} in {segment}" if segment else group


def output_word(result: Result) -> str:
    return "amount" if result.data.amounts else "decision"


def share_of_rows(share: float | None, weight: str | None) -> str:
    return f"{percent(share, 1)} of {'the total weight' if weight else 'rows'}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def people(number: int) -> str:
    return count(number, "person", "people")


def join(items: Iterable[str], most: int = 6) -> str:
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def notes(*parts: str | None) -> str:
    """The parts that are not empty, as one remark."""
    return "; ".join(filter(None, parts))


def lower_first(label: str) -> str:
    """A label inside a sentence. An abbreviation keeps its capitals, and so does Brier's name."""
    common = label[1:2].islower() and not label.startswith("Brier")
    return label[0].lower() + label[1:] if common else label
