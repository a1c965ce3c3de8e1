"""Every figure of one candidate on one test set."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.metrics import METRICS, PARITIES
from fairstab_report.measurement.bands import Safe, rates_by_band
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.figures import Derivation, make_figures
from fairstab_report.measurement.intervals import ALPHA
from fairstab_report.measurement.measurements import SpannedEstimate, Uncertainty
from fairstab_report.measurement.parity import (
    GroupValues,
    compared,
    gap_to,
    highest_group,
    impact_ratios,
    of_positives,
    own_values,
)
from fairstab_report.measurement.population import Partition
from fairstab_report.measurement.shares import ShareSweep
from fairstab_report.measurement.significance import gap_tests, with_p_values
from fairstab_report.result.curves import Curves, least_people
from fairstab_report.result.figures import (
    ALL_ROWS,
    CORRECT,
    INCORRECT,
    REGRESSION,
    TEST,
    Figure,
    FigureKey,
)
from fairstab_report.result.metrics import MetricInfo

# Works a metric out from an estimate, with intervals at the `alpha` that it is given.
ValuesOf = Callable[..., GroupValues]
SIGNED = "a ratio needs means that are clearly above 0, as the difference does not"


@dataclass(frozen=True)
class Scrutiny:
    """The metrics that selection goes by, and how hard it looks at them.

    Attributes:
        resample: whether there are candidates to compare on them.
        alpha: that of the strict intervals.
        segments: how many are looked at side by side, each a further chance of a gap by luck.
    """

    metrics: Collection[str] = ()
    resample: bool = False
    alpha: float = ALPHA
    segments: int = 0


@np.errstate(divide="ignore", invalid="ignore")
def measure(
    estimation: Estimation, test_set: str, min_group_size: int, scrutiny: Scrutiny
) -> tuple[list[Figure], dict[FigureKey, Uncertainty]]:
    figures: list[Figure] = []
    uncertainty: dict[FigureKey, Uncertainty] = {}
    tests: dict[FigureKey, float] = {}
    for metric in METRICS.values():
        if metric.over_highest or metric.lacking(estimation.has):
            continue
        wanted = any(name in scrutiny.metrics for name in _names_from(metric))
        for rows, partition, estimate in estimation.estimates(
            metric, by_correctness=not scrutiny.segments, resample=wanted and scrutiny.resample
        ):
            for each, values_of in _derivations(metric, rows, partition, estimate, min_group_size):
                figures += make_figures(each, estimate, partition, min_group_size)
                if each.metric in scrutiny.metrics and each.rows in (ALL_ROWS, REGRESSION):
                    found = _uncertainty(
                        each.values,
                        values_of,
                        (each.rows == REGRESSION and estimate.regression) or estimate,
                        partition,
                        min_group_size,
                        scrutiny,
                    )
                    for group, own in zip(partition.groups, found, strict=True):
                        uncertainty[
                            FigureKey(each.metric, partition.attribute, group, each.rows, test_set)
                        ] = own
            if metric.gap_test == metric.name:
                tests |= gap_tests(metric, partition, estimate, min_group_size)
    return with_p_values(figures, tests, max(scrutiny.segments, 1)), uncertainty


@np.errstate(divide="ignore", invalid="ignore")
def measure_only(
    estimation: Estimation, wanted: Mapping[str, Collection[str]], min_group_size: int
) -> tuple[list[Figure], dict[FigureKey, Uncertainty]]:
    """Just these metrics on these attributes. Of their uncertainty, it gives the replicates."""
    figures: list[Figure] = []
    uncertainty: dict[FigureKey, Uncertainty] = {}
    for metric in METRICS.values():
        left = {each for name in _names_from(metric) for each in wanted.get(name, ())}
        if metric.over_highest or metric.lacking(estimation.has) or not left:
            continue
        for rows, partition, estimate in estimation.estimates(metric, resample=True):
            for each, _ in _derivations(metric, rows, partition, estimate, min_group_size):
                if partition.attribute in wanted.get(each.metric, ()):
                    draws = each.values.replicates
                    for figure in make_figures(each, estimate, partition, min_group_size):
                        at = partition.groups.index(figure.group)
                        figures.append(figure)
                        uncertainty[figure.key(TEST)] = Uncertainty(
                            None if draws is None else draws[:, at]
                        )
            if not (left := left - {partition.attribute}):
                break
    return figures, uncertainty


def _uncertainty(
    values: GroupValues,
    values_of: ValuesOf,
    estimate: Estimate,
    partition: Partition,
    min_group_size: int,
    scrutiny: Scrutiny,
) -> Iterator[Uncertainty]:
    """One for each group."""
    # Each group is one more chance to lie outside a range by luck, on one side.
    groups = int((partition.sizes >= min_group_size).sum()) - 1
    strict, lenient = (
        _on_any_reading(values_of, estimate, alpha) if alpha < ALPHA else values
        for alpha in (scrutiny.alpha, 2 * ALPHA / max(groups, 1) / max(scrutiny.segments, 1))
    )
    span = replace(values, low=values.value, high=values.value)
    if (withheld := partition.usable_sizes - partition.sizes).any():
        span = values_of(estimate.with_anyone(withheld), alpha=ALPHA)
    for at in range(len(partition.groups)):
        strict_ends, lenient_ends, span_ends = (
            (float(each.low[at]), float(each.high[at])) for each in (strict, lenient, span)
        )
        replicates = None if values.replicates is None else values.replicates[:, at]
        readings = [
            SpannedEstimate(
                *(float(own[at]) for own in (each.value, each.low, each.high, each.lasting))
            )
            for each in values.spanned or [values]
            if not np.isnan(each.value[at])
        ]
        yield Uncertainty(replicates, strict_ends, lenient_ends, span_ends, readings)


def _on_any_reading(values_of: ValuesOf, estimate: Estimate, alpha: float) -> GroupValues:
    """The estimate's values, with an interval that spans those of its other readings too."""
    found = (values_of(each, alpha=alpha) for each in estimate.readings)
    return reduce(GroupValues.spanning, found)


@np.errstate(divide="ignore", invalid="ignore")
def measure_curves(
    estimation: Estimation, metrics: Sequence[MetricInfo], min_group_size: int, safe: Safe
) -> Curves | None:
    """None if the scores cannot be cut in more than one place, or there are too few."""
    sweep = ShareSweep(estimation, min_group_size)
    if len(sweep.shares) < 2 or estimation.population.people < least_people(min_group_size):
        return None
    return Curves(
        shares=sweep.shares.tolist(),
        lines=list(sweep.lines(metrics)),
        rates=rates_by_band(estimation, min_group_size, safe),
        unscored=sum(int((~rows.scored).sum()) for rows in estimation.rows),
    )


def _ratios_of(metric: Metric) -> list[Metric]:
    return [other for other in METRICS.values() if other.over_highest == metric.name]


def _names_from(metric: Metric) -> list[str]:
    """The metric, and every metric that is worked out from it."""
    parities = (f"{metric.name}_{parity}" for parity in PARITIES)
    return [metric.name, *parities, *(ratio.name for ratio in _ratios_of(metric))]


def _derivations(
    metric: Metric, rows: str, partition: Partition, estimate: Estimate, min_group_size: int
) -> Iterator[tuple[Derivation, ValuesOf]]:
    def derive(
        name: str, values_of: ValuesOf, undefined: str, reference: int | None
    ) -> tuple[Derivation, ValuesOf]:
        values = _on_any_reading(values_of, estimate, ALPHA)
        highest = name in METRICS and bool(METRICS[name].over_highest)
        return Derivation(name, values, undefined, rows, reference, highest), values_of

    if estimate.regression:
        yield from _derivations(metric, REGRESSION, partition, estimate.regression, min_group_size)
    undefined = _why_undefined(metric, rows, partition)
    if not metric.is_gap:
        yield derive(metric.name, own_values, undefined, None)
    if (reference := partition.reference) is None:
        return
    if "controls" in metric.needs:
        estimate = _on_enough_people(estimate, reference, min_group_size)
    if metric.is_gap:
        yield derive(metric.name, gap_to(reference, metric), undefined, reference)
        return
    for parity in PARITIES.values():
        against = partial(compared, reference=reference, parity=parity)
        if parity is PARITIES["ratio"] and "amounts" in metric.needs and metric.bounds[0] < 0:
            yield derive(
                f"{metric.name}_{parity.name}",
                partial(of_positives, reference=reference),
                SIGNED,
                reference,
            )
        else:
            yield derive(f"{metric.name}_{parity.name}", against, undefined, reference)
    for ratio in _ratios_of(metric):
        ratios = partial(impact_ratios, partition=partition, min_group_size=min_group_size)
        highest = highest_group(estimate, partition, min_group_size)
        yield derive(ratio.name, ratios, _why_undefined(ratio, rows, partition), highest)


def _on_enough_people(gaps: Estimate, reference: int, least: int) -> Estimate:
    """A large group may have few with every control, and a gap would tell of those."""
    few, few_in_split = (people < least for people in (gaps.people, gaps.split_people))
    return replace(
        gaps,
        value=np.where(few | few[reference], np.nan, gaps.value),
        splits=np.where(few_in_split | few_in_split[:, [reference]], np.nan, gaps.splits),
    )


def _why_undefined(metric: Metric, rows: str, partition: Partition) -> str:
    if rows in (CORRECT, INCORRECT):
        return f"the group has no {rows} decisions"
    if not partition.estimated:
        return metric.undefined
    if metric.statistic or metric.from_totals:
        return "it cannot be estimated for groups from probabilities"
    return f"{metric.undefined}, or the probabilities do not tell the groups apart"
