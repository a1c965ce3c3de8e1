"""What the result stores of the data: its source, counts and base rates."""

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.values import name_key, natural_order
from fairstab_report.result.data import AttributeInfo, DataInfo, GroupInfo

MOST_VALUES = 20


def describe_data(dataset: Dataset, config: Config) -> DataInfo:
    """Those who are withheld are in the counts, and in no base rate."""
    least, population = config.evaluation.min_group_size, dataset.population
    withheld = dataset.withheld[dataset.usable_by_any(config.models)[dataset.withheld]]
    counted = np.concatenate([dataset.used, withheld])
    rated = dataset.used[dataset.guard(config.least_in_a_total).safe_rows([dataset.used])[0]]
    return DataInfo(
        source=dataset.source.table.source,
        sha256=dataset.source.sha256,
        synthetic=dataset.source.synthetic,
        rows_read=len(dataset.source.table.cells),
        rows_used=len(counted),
        people=population.count(counted),
        withheld=population.count(withheld),
        person=dataset.identity.column,
        left_out=dataset.left_out,
        target=dataset.labels.column if dataset.labels else None,
        amounts=dataset.outcome.amounts,
        positive=dataset.positive_name,
        favorable=dataset.favorable_name,
        base_rate=_base_rate(dataset, rated, least),
        weight=config.data.weight,
        attributes=[
            _attribute(dataset, each, counted, rated, least) for each in dataset.attributes.values()
        ],
        features=dataset.features.described if dataset.features else [],
        segments=dataset.segments(least),
        controls=dataset.controls,
        test_set_hashes=dataset.test_set_hashes,
    )


def _base_rate(
    dataset: Dataset, rows: Array, min_group_size: int, shares: Array | float = 1
) -> float | None:
    """`shares` has how much each of the rows is in the group."""
    population, weight = dataset.population, dataset.population.weight[rows] * shares
    known = dataset.labelled[rows]
    if population.count(rows[known]) * np.mean(shares) < min_group_size:
        return None
    return round(float(np.average(dataset.label[rows[known]], weights=weight[known])), 10)


def _attribute(
    dataset: Dataset, attribute: Attribute, counted: Array, rated: Array, min_group_size: int
) -> AttributeInfo:
    population, grouping = dataset.population, dataset.population.groupings[attribute.name]
    groups, heads = [], population.head_counts(grouping, counted).tolist()
    sizes, members = grouping.membership(counted).sum(axis=0), grouping.membership(rated).tocsc()
    for at, (name, label) in enumerate(zip(attribute.groups, attribute.labels, strict=True)):
        own, values = members[:, [at]], attribute.values[at][:MOST_VALUES]
        in_order = sorted(values, key=lambda value: natural_order(name_key(value)))
        groups.append(
            GroupInfo(
                name=name,
                label=label,
                values=in_order if attribute.two_sided else [],
                rows=round(sizes[at]),
                people=heads[at],
                base_rate=_base_rate(dataset, rated[own.indices], min_group_size, own.data)
                if own.nnz
                else None,
            )
        )
    return AttributeInfo(
        name=attribute.name,
        columns=list(attribute.columns),
        reference=attribute.groups[grouping.reference or 0],
        groups=groups,
        unknown=population.count(counted[grouping.codes[counted] == UNKNOWN]),
        overlapping=grouping.shares is not None,
        estimated=grouping.estimated,
        unknown_values=list(attribute.unknown_values[:MOST_VALUES]),
    )
