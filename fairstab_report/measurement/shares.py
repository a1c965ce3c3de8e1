"""How a candidate's figures move with the share that it calls positive."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.metrics import METRICS, PARITIES
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.catalog.rules import (
    confusion_by_cut_off,
    cut_offs_for,
    four_cases,
    from_confusion,
)
from fairstab_report.measurement.estimates import mean_of_defined
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.figures import plain_numbers
from fairstab_report.measurement.members import FULL_MEMBERS, unbiased
from fairstab_report.measurement.parity import may_be_highest
from fairstab_report.measurement.population import Partition
from fairstab_report.result.curves import ShareLine, least_people
from fairstab_report.result.figures import OVERALL
from fairstab_report.result.metrics import MetricInfo

# From the most to the least, so that their cut-offs rise.
SHARES = np.array([0.99, 0.98, *np.arange(19, 0, -1) / 20, 0.02, 0.01])
DECIMALS = 6
# An impact ratio is noise where parity would favor fewer than this in either group.
LEAST_EXPECTED = 5


class ShareSweep:
    """Each fit and member has its own cut-off for each share, as under `threshold: {share}`."""

    def __init__(self, estimation: Estimation, min_group_size: int) -> None:
        self._estimation, self._population = estimation, estimation.population
        self._min_group_size, self._least = min_group_size, least_people(min_group_size)
        rows = estimation.rows
        self._cases = four_cases(favorable=rows[0].favorable, costs=rows[0].costs)
        self._scored = np.concatenate([part.scored for part in rows])
        self._label = np.concatenate([part.label for part in rows])
        self._band = np.concatenate([_bands(part, part.score) for part in rows])
        self._confusions: dict[tuple[str, bool], Array] = {}
        overall = self._confusion(self._population.partitions[0], labelled=False)[:, 0]
        shares = mean_of_defined(overall[..., 2:].sum(axis=-1) / overall.sum(axis=-1))
        # Equal scores give some of the shares one cut-off. This also puts them in rising order.
        self.shares, self._kept = np.unique(shares.round(DECIMALS), return_index=True)

    def lines(self, metrics: Sequence[MetricInfo]) -> Iterator[ShareLine]:
        everyone, *partitions = (p for p in self._population.partitions if not p.estimated)
        for info in metrics:
            metric = METRICS[info.base]
            if metric.lacking({*self._estimation.has, "decisions"}):
                continue
            if "members" in metric.needs:
                yield self._line(info, OVERALL, OVERALL, self._of_members(metric))
                continue
            for partition in partitions if info.parity else [everyone]:
                table = self._by_group(info, metric, partition)
                for group, values in zip(partition.groups, table, strict=True):
                    if np.isfinite(values).any():
                        yield self._line(info, partition.attribute, group, values)

    def _line(self, info: MetricInfo, attribute: str, group: str, values: Array) -> ShareLine:
        shown = plain_numbers(values[self._kept].round(DECIMALS))
        return ShareLine(metric=info.name, attribute=attribute, group=group, values=shown)

    def _counted(self, *, labelled: bool) -> Array:
        return self._scored & self._population.labelled if labelled else self._scored

    def _confusion(self, partition: Partition, *, labelled: bool) -> Array:
        """Splits by groups by shares by the four cases."""
        key = (partition.attribute, labelled and not self._population.labelled.all())
        if key not in self._confusions:
            shape = (self._population.splits, len(partition.groups), len(SHARES) + 1, 2)
            case = (2 * self._band + self._label)[partition.observation]
            weight = partition.weight * self._counted(labelled=labelled)[partition.observation]
            mass = np.bincount(partition.cell * 2 * shape[2] + case, weight, np.prod(shape))
            self._confusions[key] = confusion_by_cut_off(mass.reshape(shape))[:, :, 1:-1]
        return self._confusions[key]

    def _by_group(self, info: MetricInfo, metric: Metric, partition: Partition) -> Array:
        """Groups by shares. A group that has too few people to follow is NaN."""
        rate = METRICS[metric.over_highest] if metric.over_highest else metric
        labelled = "labels" in rate.needs
        confusion = self._confusion(partition, labelled=labelled)
        values = mean_of_defined(from_confusion(rate, confusion, self._cases))
        counted = self._counted(labelled=labelled)
        if rate.over:  # The rates that are followed count people by their label alone.
            counted = counted & rate.over(self._cases)[self._label.astype(int)]
        people = partition.people_among(counted[partition.observation])[:, None]
        shown = np.where(people >= self._least, values, np.nan)
        if metric.over_highest:
            rivals = np.where(may_be_highest(partition, self._min_group_size)[:, None], values, 0)
            highest, top = np.nan_to_num(rivals).max(axis=0), np.nan_to_num(rivals).argmax(axis=0)
            telling = np.minimum(people, people[top, 0]) * highest >= LEAST_EXPECTED
            alone = (partition.sizes >= self._min_group_size).sum() < 2
            return np.where(telling & (not alone), shown / highest, np.nan)
        if not info.parity:
            return shown
        parity = PARITIES[info.name.removeprefix(f"{metric.name}_")]
        compared = parity.compare(shown, shown[partition.reference])
        compared[partition.reference] = np.nan
        return compared

    def _of_members(self, metric: Metric) -> Array:
        by_split = [
            self._of_votes(metric, part.take(part.scored))
            for part in self._estimation.rows
            if part.scored.any()
        ]
        return np.mean(by_split, axis=0)

    def _of_votes(self, metric: Metric, rows: Rows) -> Array:
        """A metric that rests on the members' votes alone, at each share."""
        count, bands = len(rows.members), np.array([_bands(rows, each) for each in rows.members])

        def mean(members: slice) -> Array:
            chosen = rows.of_members(members)
            assert metric.per_row
            at_shares = (
                replace(chosen, member_decisions=bands[members] > at) for at in range(len(SHARES))
            )
            return (
                np.array([metric.per_row(each) @ rows.weight for each in at_shares])
                / rows.weight.sum()
            )

        whole = mean(slice(None))
        if not (self._estimation.few_members and count < FULL_MEMBERS):
            return whole
        return unbiased(whole, (mean(slice(0, None, 2)) + mean(slice(1, None, 2))) / 2, count)


def _bands(rows: Rows, scores: Array) -> Array:
    """For each row, at how many of the shares it is positive."""
    scored = rows.scored
    if not scored.any():
        return np.zeros(len(scores), np.uint8)
    cut_offs = cut_offs_for(SHARES, scores[scored], rows.weight[scored])
    return (scores > cut_offs[:, None]).sum(axis=0, dtype=np.uint8)
