"""Whether the pooled gaps hold within segments, and at equal controls, in words."""

import math
from collections.abc import Iterator, Sequence

from fairstab_report.report.facts import by_weighting, shown, valued
from fairstab_report.report.wording import join, lower_first, number, where, widening
from fairstab_report.result.data import ControlInfo
from fairstab_report.result.figures import Figure, within
from fairstab_report.result.model import Result

MOST_TOLD = 2
NEARLY_ALL = 0.97


def control_words(control: ControlInfo) -> str:
    kind = "a number" if control.categories is None else f"{control.categories:,} categories"
    return f"{control.name} ({kind})"


def _reach(figure: Figure) -> float:
    return (figure.limits[1] - figure.limits[0]) / 2


def _disagreement(
    result: Result, name: str, column: str, pooled: Figure, parts: Sequence[Figure], looks: int
) -> str:
    """The gap within segments is their mean, by the people of the group in each."""
    gap, people = pooled.value or 0, sum(figure.n for figure in parts)
    if people < pooled.n / 2:
        return ""
    mean = sum(figure.n * (figure.value or 0) for figure in parts) / people
    reach = math.hypot(*(figure.n * _reach(figure) for figure in parts)) / people
    label = lower_first(result.metrics[pooled.metric].label)
    how = by_weighting(result, name, pooled)
    start = f"For {where(result, pooled)}, the {label}{how} is {number(gap)} pooled"
    unlike = gap * mean < 0 or min(abs(gap), abs(mean)) < max(abs(gap), abs(mean)) / 2
    if unlike and abs(gap - mean) > widening(looks) * max(reach, _reach(pooled)):
        opposite = gap * mean < 0 and abs(mean) > reach and abs(gap) > _reach(pooled)
        turn = ": it reverses" if opposite else ""
        if people < NEARLY_ALL * pooled.n:
            among = f"the segments of {column} that compare it, with {people / pooled.n:.0%} of it"
            return f"{start}, and {number(mean)} on average within {among}{turn}."
        return (
            f"{start}, and {number(mean)} on average within each {column}{turn}. The groups are "
            f"spread differently over {column}."
        )
    clear = [f for f in parts if abs(f.value or 0) > widening(looks * len(parts)) * _reach(f)]
    # Against a pooled gap that is within noise, it takes segments that go both ways.
    ways = [gap] if abs(gap) > _reach(pooled) else [figure.value or 0 for figure in clear]
    against = [f for f in clear if any((f.value or 0) * way < 0 for way in ways)]
    told = (f"{number(f.value)} in {result.scope(f.attribute)[1]}" for f in against)
    return f"{start}, but {join(told, 4)}." if against else ""


def _disagreements(result: Result, name: str) -> Iterator[str]:
    metric, segments = result.roles.rate_gaps[0], result.data.segments
    pooled = [
        f for f in result.figures(name, metric, *result.attribute_names) if f.value is not None
    ]
    columns = dict.fromkeys(segment.column for segment in segments)
    looks = len(pooled) * len(columns)
    for figure in sorted(pooled, key=lambda figure: -figure.n):
        for column in columns:
            scopes = (within(figure.attribute, s.name) for s in segments if s.column == column)
            found = (result.figure(name, metric, scope, figure.group) for scope in scopes)
            parts = [each for each in found if each and each.value is not None]
            if parts and (text := _disagreement(result, name, column, figure, parts, looks)):
                yield text


def disagreements(result: Result, name: str) -> str:
    found = list(_disagreements(result, name))
    more = f" The same holds for {len(found) - MOST_TOLD:,} more." if len(found) > MOST_TOLD else ""
    return " ".join(found[:MOST_TOLD]) + more


def _against(result: Result, figure: Figure) -> float:
    """How far it is against its group, or from 0 if the config does not say which way that is."""
    data, value = result.data, figure.value or 0
    if not data.favorable:
        return abs(value)
    return value if data.amounts and data.favorable != data.positive else -value


def at_equal_controls(result: Result, name: str) -> str:
    """The adjusted gap that is most surely against a group, or else that of the widest raw one."""
    controls, roles, attributes = result.data.controls, result.roles, result.attribute_names
    raw = {
        f[:2]: f
        for f in result.figures(name, roles.rate_gaps[0], *attributes)
        if f.value is not None
    }
    gaps = [f for f in result.figures(name, roles.adjusted, *attributes) if f[:2] in raw]
    if not (controls and gaps):
        return ""

    def weight(gap: Figure) -> tuple[float, float, float]:
        surely = (_against(result, gap), abs(gap.value or 0))
        against, wide = (max(each - _reach(gap), 0) for each in surely)
        return against, wide, abs(raw[gap[:2]].value or 0) - _reach(raw[gap[:2]])

    gap = max(gaps, key=weight)
    before, value = raw[gap[:2]], shown(result, name, gap)
    text = (
        f"With {join(control.name for control in controls)} held equal, the "
        f"{lower_first(result.metrics[before.metric].label)} of {where(result, gap)} is "
        f"{'undefined' if gap.value is None else value}, against "
        f"{valued(result, name, before)} without."
    )
    if gap.n < NEARLY_ALL * before.n:
        text += f" Only {gap.n / before.n:.0%} of that group have every control."
    if proxies := [control.name for control in controls if control.proxy_for]:
        text += (
            f" That may hide a gap, as a protected attribute goes strongly with {join(proxies)}."
        )
    return text
