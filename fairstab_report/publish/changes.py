"""Finds the figures that moved beyond noise between two audits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

from fairstab_report.report.wording import SIGNIFICANCE, number, where
from fairstab_report.report.yardsticks import Yardstick
from fairstab_report.result.figures import Figure
from fairstab_report.result.model import Result


@dataclass(frozen=True)
class Pair:
    """One figure in the old audit and in the new."""

    yardstick: Yardstick
    old: Figure
    new: Figure

    @property
    def name(self) -> str:
        group = where(self.yardstick.result, self.new) or "everyone"
        return f"{self.yardstick.metric.label} ({group})"

    @property
    def change(self) -> str:
        return f"{number(self.old.value)} to {number(self.new.value)}"

    @property
    def verdict(self) -> str:
        if self.yardstick.metric.direction == "none" and self.yardstick.criterion is None:
            return "moved"
        return (
            "worsened"
            if self.yardstick.merit(self.new.value or 0) < self.yardstick.merit(self.old.value or 0)
            else "improved"
        )


def pair_figures(
    old: Result, old_name: str, new_name: str, yardsticks: Iterable[Yardstick]
) -> list[Pair]:
    """The yardsticks' figures that both audits define, against the same reference and costs."""
    pairs = []
    for yardstick in (each for each in yardsticks if not repriced(old, each)):
        moved_reference = (
            changed_references(old, yardstick.result)
            if yardstick.metric.direction == "equal"
            else {}
        )
        for attribute in (name for name in yardstick.attributes if name not in moved_reference):
            # A group is spelled as most of its rows are, and that can change between files.
            earlier = {
                f.group.casefold(): f
                for f in old.figures(old_name, yardstick.metric.name, attribute)
            }
            for figure in yardstick.result.figures(new_name, yardstick.metric.name, attribute):
                before = earlier.get(figure.group.casefold())
                if before and before.value is not None and figure.value is not None:
                    pairs.append(Pair(yardstick, before, figure))
    return pairs


def repriced(old: Result, yardstick: Yardstick) -> bool:
    before = old.method.costs
    return yardstick.metric.priced and bool(before) and before != yardstick.result.method.costs


def changed_references(old: Result, new: Result) -> dict[str, tuple[str, str]]:
    before = {attribute.name: attribute.reference for attribute in old.data.attributes}
    return {
        a.name: (
            old.group_label(a.name, before[a.name] or ""),
            new.group_label(a.name, a.reference or ""),
        )
        for a in new.data.attributes
        if str(before.get(a.name, a.reference)).casefold() != str(a.reference).casefold()
    }


def beyond_noise(pairs: list[Pair]) -> list[Pair]:
    """Margins grow with the number of pairs, so that 95% of unchanged audits show none."""
    quantile = NormalDist().inv_cdf
    widen = quantile(SIGNIFICANCE / 2 / max(len(pairs), 1)) / quantile(SIGNIFICANCE / 2)
    return [pair for pair in pairs if _moved(pair.old, pair.new, widen)]


def _moved(old: Figure, new: Figure, widen: float) -> bool:
    """The two are taken as independent samples. Where they share people, that errs towards no."""
    if old.value is None or new.value is None:
        return False
    lower, upper = (old, new) if new.value > old.value else (new, old)
    if lower.high is None or upper.low is None or lower.value is None or upper.value is None:
        return False
    margin = widen * math.hypot(lower.high - lower.value, upper.value - upper.low)
    return upper.value - lower.value > margin
