"""The audit's rows: the main table and any further test sets, typed and grouped."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fairstab_report.catalog.models import RECORDED
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.attributes import Attribute, build_attribute, build_intersection
from fairstab_report.data.columns import Table
from fairstab_report.data.features import Features, read_features
from fairstab_report.data.joining import join_test_sets
from fairstab_report.data.labels import Labels, read_favorable
from fairstab_report.data.outcome import CLASS, Outcome
from fairstab_report.data.population import Grouping, Population
from fairstab_report.data.recorded import Recorded, read_recorded
from fairstab_report.data.sources import Given, Source, load_file, load_source
from fairstab_report.errors import AuditError


@dataclass(frozen=True)
class Dataset:
    """Arrays have one entry per row of `table`. `main` and `test_sets` list the rows in use."""

    table: Table
    source: Source
    test_set_hashes: dict[str, str]
    main: Array
    test_sets: dict[str, Array]
    left_out: dict[str, int]
    outcome: Outcome
    labels: Labels | None
    favorable: bool
    positive_name: str
    favorable_name: str
    population: Population
    attributes: dict[str, Attribute]
    recorded: dict[str, Recorded]
    features: Features | None

    @property
    def label(self) -> Array:
        return self.labels.positive if self.labels else np.zeros(len(self.table.cells), bool)

    @property
    def labelled(self) -> Array:
        return self.labels.known if self.labels else np.zeros(len(self.table.cells), bool)


def load_dataset(config: Config, folder: Path, given: Given = None) -> Dataset:
    data = config.data
    expected = _named_columns(config)
    source = load_source(data, folder, expected, given)
    others = {
        name: load_file(folder / path, data, expected) for name, path in data.test_sets.items()
    }
    table, origin = join_test_sets(
        source.table, [other.table for other in others.values()], config, expected
    )

    labels = CLASS.read(table, data)
    recorded = {
        name: read_recorded(name, model, table, data, labels)
        for name, model in config.models.items()
        if model.type == RECORDED
    }
    wording = labels or next((model.wording for model in recorded.values() if model.wording), None)
    favorable, positive_name, favorable_name = read_favorable(data, wording)
    weight = _read_weight(table, data.weight)

    # Selection rates need no label, so recorded models alone keep the rows that have none.
    usable = {"no label": labels.known} if labels and config.trains else {}
    usable |= {f"no output from {name}": model.known for name, model in recorded.items()}
    usable["a weight of zero"] = weight > 0
    kept, left_out = _keep(usable, origin == 0)
    main = _sample(np.flatnonzero(kept & (origin == 0)), config, left_out)
    test_sets = {name: np.flatnonzero(kept & (origin == at + 1)) for at, name in enumerate(others)}
    for name, rows in {source.table.source: main, **test_sets}.items():
        if not len(rows):
            raise AuditError(
                f"No row of {name} can be used: each has {' or '.join(usable)}. Fill them in."
            )

    attributes, groupings = _read_attributes(config, table, main)
    features = (
        read_features(table, source.table, data, _reserved(config, table, recorded))
        if config.trains
        else None
    )
    return Dataset(
        table=table,
        source=source,
        test_set_hashes={name: other.sha256 for name, other in others.items()},
        main=main,
        test_sets=test_sets,
        left_out=left_out,
        outcome=CLASS,
        labels=labels,
        favorable=favorable,
        positive_name=positive_name,
        favorable_name=favorable_name,
        population=Population(np.arange(len(weight)), weight, groupings),
        attributes=attributes,
        recorded=recorded,
        features=features,
    )


def _named_columns(config: Config) -> list[str]:
    names = [
        config.data.target,
        config.data.weight,
        config.evaluation.split_column,
        *config.data.categorical,
    ]
    names += [group.column or name for name, group in config.groups.items()]
    names += [
        column for model in config.models.values() for column in (model.decision, model.score)
    ]
    return [name for name in names if name]


def _read_weight(table: Table, name: str | None) -> Array:
    if name is None:
        return np.ones(len(table.cells))
    weight = table.column(name, "data.weight").numbers()
    if (wrong := ~(weight >= 0)).any():
        raise AuditError(
            f"data.weight: row {table.cells.index[np.argmax(wrong)]} has a missing or negative "
            "weight. Give every row a weight of 0 or more."
        )
    return weight


def _keep(usable: dict[str, Array], counted: Array) -> tuple[Array, dict[str, int]]:
    kept = np.ones(len(counted), bool)
    left_out = {}
    for reason, mask in usable.items():
        if lost := int((kept & ~mask & counted).sum()):
            left_out[reason] = lost
        kept &= mask
    return kept, left_out


def _sample(rows: Array, config: Config, left_out: dict[str, int]) -> Array:
    size, seed = config.data.sample, config.data.sample_seed
    if size is None or size >= len(rows):
        return rows
    left_out["not in the sample"] = len(rows) - size
    return (
        pd.Series(rows)
        .sample(size, random_state=config.evaluation.seed if seed is None else seed)
        .to_numpy()
    )


def _read_attributes(
    config: Config, table: Table, main: Array
) -> tuple[dict[str, Attribute], dict[str, Grouping]]:
    built = {name: build_attribute(name, spec, table) for name, spec in config.groups.items()}
    for parts in config.intersections:
        built["&".join(parts)] = build_intersection(
            [built[p][0] for p in parts], [built[p][1] for p in parts]
        )
    groupings = {}
    for name, (attribute, codes) in built.items():
        sizes = np.bincount(codes[main] + 1, minlength=len(attribute.groups) + 1)[1:]
        reference = attribute.reference
        if (
            reference is not None
            and not attribute.two_sided
            and sizes[reference] < config.evaluation.min_group_size
        ):
            if not attribute.parts:
                raise AuditError(
                    f"groups.{name}.reference: {attribute.groups[reference]!r} has "
                    f"{sizes[reference]} people, fewer than evaluation.min_group_size. Choose a "
                    "larger group."
                )
            reference = None
        reference = int(sizes.argmax()) if reference is None else reference
        groupings[name] = Grouping(name, attribute.groups, reference, codes)
    return {name: attribute for name, (attribute, _) in built.items()}, groupings


def _reserved(config: Config, table: Table, recorded: dict[str, Recorded]) -> set[str]:
    """The columns that are never features."""
    names = {
        "data.target": config.data.target,
        "data.weight": config.data.weight,
        "evaluation.split_column": config.evaluation.split_column,
    }
    reserved = {table.resolve(name, place) for place, name in names.items() if name}
    protected = [
        (table.resolve(g.column or name, "groups"), g.feature) for name, g in config.groups.items()
    ]
    reserved |= {column for column, _ in protected} - {
        column for column, feature in protected if feature
    }
    return reserved | {column for model in recorded.values() for column in model.columns}
