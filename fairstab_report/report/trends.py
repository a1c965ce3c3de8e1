"""What an intervention did from its first level to its last, told of one named group at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairstab_report.report.wording import join, lower_first, number, where
from fairstab_report.report.yardsticks import Yardstick
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import Figure

# A smaller change than this is slight. For amounts, which have any unit, it is a share.
SLIGHT = 0.01
IMPROVED, WORSENED, UNMOVED, SLIGHTLY = (
    "improved",
    "worsened",
    "did not move beyond noise",
    "hardly moved",
)


@dataclass(frozen=True)
class Trend:
    """One group's figure at the first level and at the last."""

    yardstick: Yardstick
    old: Figure
    new: Figure
    moved: bool

    @property
    def word(self) -> str:
        old, new, metric = self.old.value, self.new.value, self.yardstick.metric
        if old is None or new is None:
            return "is undefined"
        if not self.moved:
            return UNMOVED
        if abs(new - old) < SLIGHT * (abs(old) if self.yardstick.result.data.amounts else 1):
            return SLIGHTLY
        ideal, better = metric.ideal or 0, self.yardstick.merit(new) > self.yardstick.merit(old)
        if metric.direction == "equal" and (old - ideal) * (new - ideal) < 0:
            crossed = f"crossed {ideal:g}" if ideal else "changed sign"
            return f"{crossed} to a {'narrower' if better else 'wider'} gap"
        return IMPROVED if better else WORSENED

    def __str__(self) -> str:
        group = where(self.yardstick.result, self.old)
        change = f"{self.word} ({number(self.old.value)} to {number(self.new.value)})"
        return f"{change} for {group}" if group else change


def trends_of(yardstick: Yardstick, sweep: Sequence[CandidateRecord]) -> list[Trend]:
    """One for each group. `sweep` starts with the plain model."""
    result, last = yardstick.result, sweep[-1].name
    standing = result.standing(last)
    moved = standing.moved if standing else []
    return [
        Trend(yardstick, old, new, (old.metric, old.attribute, old.group) in moved)
        for old in result.figures(sweep[0].name, yardstick.metric.name, *yardstick.attributes)
        if (new := result.figure(last, old.metric, old.attribute, old.group))
    ]


def _told(yardstick: Yardstick, sweep: Sequence[CandidateRecord]) -> list[Trend]:
    """The group that was worst at first, the one that is worst at last, and any that lost."""
    trends = [t for t in trends_of(yardstick, sweep) if None not in (t.old.value, t.new.value)]
    if not trends:
        return []
    first = min(trends, key=lambda trend: yardstick.merit(trend.old.value or 0))
    last = min(trends, key=lambda trend: yardstick.merit(trend.new.value or 0))
    unwelcome = (t for t in trends if t.word not in (IMPROVED, UNMOVED, SLIGHTLY))
    return list({trend.old.group: trend for trend in (first, last, *unwelcome)}.values())


def _direction(trends: Sequence[Trend]) -> str | None:
    """The one way in which they moved, if there is one."""
    ways = {trend.word for trend in trends} - {UNMOVED, SLIGHTLY}
    return ways.pop() if ways in ({IMPROVED}, {WORSENED}) else None


def pattern(
    sweep: Sequence[CandidateRecord],
    overall: Sequence[Yardstick],
    errors: Sequence[Yardstick],
    stability_parity: Yardstick,
) -> str:
    def said(yardstick: Yardstick) -> str:
        told = join(map(str, _told(yardstick, sweep)), 4) or "is undefined"
        return f"{lower_first(yardstick.metric.label)} {told}"

    text = f"From level 0 to {sweep[-1].level:g}, {', and '.join(map(said, overall))}. "
    text += "".join(f"The {said(each)}. " for each in errors)
    error_way = _direction([trend for each in errors for trend in trends_of(each, sweep)])
    parity = trends_of(stability_parity, sweep)
    if error_way is None or not _told(stability_parity, sweep):
        return f"{text}The {said(stability_parity)}."
    followed = {error_way: "followed", None: "did not follow"}.get(
        _direction(parity), "went the other way"
    )
    return f"{text}Stability parity {followed}: the {said(stability_parity)}."
