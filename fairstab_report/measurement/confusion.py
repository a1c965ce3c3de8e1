"""Counts each group's rows by label and decision."""

import numpy as np

from fairstab_report.measurement.estimation import Estimation
from fairstab_report.result.candidates import Confusion


def count_confusion(estimation: Estimation, min_group_size: int) -> list[Confusion]:
    if not {"labels", "decisions"} <= set(estimation.has):
        return []
    population, counted = estimation.population, []
    case = np.concatenate([2 * rows.decision + rows.label for rows in estimation.rows])
    for partition in (each for each in population.partitions if not each.estimated):
        size, labelled = len(partition.groups), population.labelled[partition.observation]
        places = 4 * (partition.cell % size) + case[partition.observation]
        table = np.bincount(places, labelled, 4 * size).reshape(size, 4) / population.splits
        shown = partition.people_among(labelled) >= min_group_size
        counted += [
            Confusion(
                attribute=partition.attribute,
                group=partition.groups[at],
                true_negative=row[0],
                false_negative=row[1],
                false_positive=row[2],
                true_positive=row[3],
            )
            for at, row in enumerate(table.round(2).tolist())
            if shown[at]
        ]
    return counted
