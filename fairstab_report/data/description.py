"""What the result stores of the data: its source, counts and base rates."""

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.population import UNKNOWN
from fairstab_report.result.data import AttributeInfo, DataInfo, GroupInfo


def describe_data(dataset: Dataset, config: Config) -> DataInfo:
    def base_rate(rows: Array) -> float | None:
        rows = rows[dataset.labelled[rows]]
        if len(rows) < config.evaluation.min_group_size:
            return None
        return round(
            float(np.average(dataset.label[rows], weights=dataset.population.weight[rows])), 10
        )

    attributes = []
    for name, attribute in dataset.attributes.items():
        grouping = dataset.population.groupings[name]
        codes = grouping.codes[dataset.main]
        members = [dataset.main[codes == at] for at in range(len(attribute.groups))]
        groups = [
            GroupInfo(
                name=group,
                values=list(attribute.values[at][:20]) if attribute.values else [],
                rows=len(members[at]),
                base_rate=base_rate(members[at]),
            )
            for at, group in enumerate(attribute.groups)
        ]
        attributes.append(
            AttributeInfo(
                name=name,
                columns=list(attribute.columns),
                reference=attribute.groups[grouping.reference or 0],
                groups=groups,
                unknown=int((codes == UNKNOWN).sum()),
            )
        )
    return DataInfo(
        source=dataset.source.table.source,
        sha256=dataset.source.sha256,
        synthetic=dataset.source.synthetic,
        rows_read=len(dataset.source.table.cells),
        rows_used=len(dataset.main),
        left_out=dataset.left_out,
        target=dataset.labels.column if dataset.labels else None,
        positive=dataset.positive_name,
        favorable=dataset.favorable_name,
        base_rate=base_rate(dataset.main),
        weight=config.data.weight,
        attributes=attributes,
        features=dataset.features.described if dataset.features else [],
        test_set_hashes=dataset.test_set_hashes,
    )
