"""Finds what changed between two audits: ranges, groups, and figures beyond noise."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fairstab_report.report.wording import join, number, where, widening
from fairstab_report.report.yardsticks import Yardstick
from fairstab_report.result.data import RARE, AttributeInfo
from fairstab_report.result.figures import REGRESSION, Figure, open_ended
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
        place = f", on {self.yardstick.test_set}" if self.yardstick.test_set else ""
        how = ", by regression" if self.new.rows == REGRESSION else ""
        return f"{self.yardstick.metric.label} ({group}{place}{how})"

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


@dataclass(frozen=True)
class Redefinitions:
    """What two audits define differently, and which of their figures still compare."""

    old: Result
    new: Result

    @cached_property
    def outcome(self) -> Mapping[str, tuple[str, str]]:
        return _changed_outcome(self.old, self.new)

    @cached_property
    def sides(self) -> Mapping[str, list[str]]:
        return _changed_sides(self.old, self.new)

    @cached_property
    def references(self) -> Mapping[str, tuple[str, str]]:
        return _changed_references(self.old, self.new)

    def repriced(self, yardstick: Yardstick) -> bool:
        before = self.old.method.costs
        return yardstick.metric.priced and bool(before) and before != self.new.method.costs

    def recontrolled(self, yardstick: Yardstick) -> bool:
        """One more control can explain a gap away."""
        adjusted = yardstick.metric.name == self.new.roles.adjusted
        return adjusted and controls_of(self.old) not in ("", controls_of(self.new))

    def pair_figures(
        self, old_name: str, new_name: str, yardsticks: Iterable[Yardstick]
    ) -> list[Pair]:
        """The yardsticks' figures that both audits define alike, also on further test sets."""
        if self.outcome:
            return []
        records = self.old.candidate(old_name), self.new.candidate(new_name)
        standing = self.old.standing(old_name)
        test_sets = [None, *(standing.confirmations if standing else ())]
        pairs = []
        for yardstick in (replace(y, test_set=name) for y in yardsticks for name in test_sets):
            for attribute in self._alike_attributes(yardstick):
                # A group is spelled as most of its rows are, and that can change between files.
                earlier, later = (
                    {
                        (f.group.casefold(), f.rows): f
                        for f in record.estimates(
                            yardstick.metric.name, [attribute], yardstick.test_set
                        )
                    }
                    for record in records
                )
                pairs += [Pair(yardstick, earlier[k], later[k]) for k in later if k in earlier]
        return pairs

    def _alike_attributes(self, yardstick: Yardstick) -> list[str]:
        if self.repriced(yardstick) or self.recontrolled(yardstick):
            return []
        relative = yardstick.metric.direction == "equal"
        unlike = {*self.sides, *(self.references if relative else ())}
        return [name for name in yardstick.attributes if self.new.scope(name)[0] not in unlike]


def controls_of(result: Result) -> str:
    return join(
        sorted(each.name.casefold() for each in result.data.controls), len(result.data.controls) + 1
    )


def accepted_ranges(result: Result, name: str) -> dict[tuple[str, str], tuple[float, float]]:
    """For each metric and attribute, what all the criteria that apply to a candidate leave."""
    lacking = result.candidate(name).not_computed
    ranges: dict[tuple[str, str], tuple[float, float]] = {}
    for criterion in result.selection.criteria:
        if criterion.behind_best or (
            criterion.default and result.metrics[criterion.metric].base in lacking
        ):
            continue
        low, high = open_ended(*criterion.accepted)
        for key in ((criterion.metric, attribute) for attribute in criterion.attributes):
            least, most = ranges.get(key, (low, high))
            ranges[key] = max(low, least), min(high, most)
    return ranges


def _changed_outcome(old: Result, new: Result) -> dict[str, tuple[str, str]]:
    """What figures are of, where that changed. A column of decisions may have another name."""

    def value(name: str) -> str:
        return name.rpartition(" = ")[2].casefold()

    was, now = old.data, new.data
    facts = {
        "favorable outcome": (was.favorable, now.favorable),
        "positive class": (was.positive, now.positive),
    }
    if was.amounts != now.amounts:
        return {"outcome": ("an amount", "a class") if was.amounts else ("a class", "an amount")}
    if was.amounts:  # No figure depends on which way is favorable.
        facts = {}
    if was.target and now.target:
        facts["column of true labels"] = was.target, now.target
    return {what: pair for what, pair in facts.items() if value(pair[0]) != value(pair[1])}


def _changed_references(old: Result, new: Result) -> dict[str, tuple[str, str]]:
    before = {attribute.name: attribute.reference for attribute in old.data.attributes}
    return {
        a.name: (
            old.group_label(a.name, before[a.name] or ""),
            new.group_label(a.name, a.reference or ""),
        )
        for a in new.data.attributes
        if str(before.get(a.name, a.reference)).casefold() != str(a.reference).casefold()
    }


def _changed_sides(old: Result, new: Result) -> dict[str, list[str]]:
    """For each attribute, the values that moved to another group. So too for its intersections."""
    before = {attribute.name: _placed(old, attribute) for attribute in old.data.attributes}
    columns = [{a.name: a.columns for a in each.data.attributes} for each in (old, new)]
    changed = {}
    for attribute in new.data.attributes:
        was, now = before.get(attribute.name, {}), _placed(new, attribute)
        if moved := [
            f"{value} was {was[key][1]}, and is {group}"
            for key, (value, group) in now.items()
            if key in was and was[key][1].casefold() != group.casefold()
        ]:
            changed[attribute.name] = moved
        was_from, now_from = (join(each.get(attribute.name, ())) for each in columns)
        if was_from and was_from.casefold() != now_from.casefold():
            changed[attribute.name] = [f"it was read from {was_from}, and is from {now_from}"]
    return changed | {
        attribute.name: changed[part]
        for attribute in new.data.attributes
        for part in attribute.name.split("&")
        if part in changed and len(attribute.columns) > 1
    }


def _placed(result: Result, attribute: AttributeInfo) -> dict[str, tuple[str, str]]:
    """Each value that is published or in the config, and its group."""
    if len(attribute.columns) > 1:
        return {}
    groups: Any = result.provenance.config.get("groups")
    spec = groups.get(attribute.name) or {}
    placed = {value: g.name for g in attribute.groups for value in g.values or [g.name]}
    placed |= {
        value: side for side in ("privileged", "disadvantaged") for value in spec.get(side) or ()
    }
    for name, values in spec.get("merge", {}).items():
        placed = dict.fromkeys(values, placed.get(name, name)) | placed
    placed |= dict.fromkeys(attribute.unknown_values, "unknown")
    return {
        str(value).casefold(): (value, group) for value, group in placed.items() if value != RARE
    }


def beyond_noise(pairs: list[Pair]) -> list[Pair]:
    """Margins grow with the number of pairs, so that 95% of unchanged audits show none."""
    widen = widening(len(pairs))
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
