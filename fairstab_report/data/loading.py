"""Reads the data as the config describes it, and settles which rows are in the audit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.config.thresholds import rule_of
from fairstab_report.data.attributes import Attribute, build_attribute, build_intersection
from fairstab_report.data.columns import Table, as_text
from fairstab_report.data.contents import looks_like_ids
from fairstab_report.data.controls import read_controls
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import read_features
from fairstab_report.data.filters import filtered
from fairstab_report.data.fitted import FittedModel
from fairstab_report.data.header import HEAD_ROWS, Wanted
from fairstab_report.data.joining import join_test_sets
from fairstab_report.data.labels import Labels, read_favorable
from fairstab_report.data.memberships import build_from_columns
from fairstab_report.data.outcomes import outcome_of
from fairstab_report.data.people import Identity, identify
from fairstab_report.data.population import Grouping, Population
from fairstab_report.data.rare_values import without_rare_values
from fairstab_report.data.recorded import Recorded, read_recorded
from fairstab_report.data.segments import check_segments, read_segments
from fairstab_report.data.sources import Given, load_file, load_source
from fairstab_report.data.suspects import Examiner
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError
from fairstab_report.result.data import ControlInfo


def load_dataset(
    config: Config, folder: Path, given: Given = None, objects: Mapping[str, object] | None = None
) -> Dataset:
    """`objects` has the fitted models, among others."""
    fitted = {
        name: FittedModel(name, model, config)
        for name, model in (objects or {}).items()
        if config.models[name].fitted
    }

    def scored(column: str) -> bool:
        return any(model.reads(column) for model in fitted.values())

    data, wanted = config.data, _wanted(config, scored)
    source = load_source(data, folder, wanted, given)
    others = {
        name: load_file(folder / Path(path).expanduser(), data, wanted)
        for name, path in data.test_sets.items()
    }
    ids = _possible_ids(source.table, config)
    first = filtered(source.table, data.where, main=True)
    further = [filtered(other.table, data.where, main=False) for other in others.values()]
    table, origin = join_test_sets(first, further, config, ids, scored)

    outcome = outcome_of(config)
    labels = outcome.read(table, data)
    recorded = {
        name: fitted[name].record(table, labels)
        if model.fitted
        else read_recorded(name, model, rule_of(config, name), table, data, labels)
        for name, model in config.models.items()
        if not model.trained
    }
    wording = labels or next((model.wording for model in recorded.values() if model.wording), None)
    favorable, positive_name, favorable_name = read_favorable(data, wording)
    weight = _read_weight(table, data.weight)

    rows = _Rows(np.flatnonzero(origin == 0), {})
    rows.note("outside data.where", len(source.table.cells) - len(first.cells))
    # Selection rates need no label, so a recorded model keeps the rows that have none.
    needs = {"no label": labels.known} if labels and not recorded else {}
    needs["a weight of zero"] = weight > 0
    for reason, has in needs.items():
        rows.keep(has, reason)
    rows.sample(
        data.sample, config.evaluation.seed if data.sample_seed is None else data.sample_seed
    )
    main, kept = rows.left, np.all(list(needs.values()), axis=0)
    test_sets = {name: np.flatnonzero(kept & (origin == at)) for at, name in enumerate(others, 1)}
    for name, part in {first.source: main, **test_sets}.items():
        if not len(part):
            raise AuditError(
                f"No row of {name} can be used: each has {' or '.join(needs)}. Fill them in."
            )
    if recorded:
        _keep_used(rows, recorded, labels if config.trains else None)

    built, shares = _attributes(config, table)
    identity = identify(
        table, np.flatnonzero(origin == 0), built, named=data.person_column, possible=ids
    )
    built = {
        name: (without_rare_values(attribute, table, identity.person, config), codes)
        for name, (attribute, codes) in built.items()
    }
    for parts in config.intersections:
        built["&".join(parts)] = build_intersection(
            [built[part][0] for part in parts], [built[part][1] for part in parts]
        )
    attributes = {name: attribute for name, (attribute, _) in built.items()}
    deployed = recorded.get(config.incumbent or "")
    counted = main[deployed.known[main]] if deployed else rows.left
    population = _population(
        identity, weight, built, shares, counted, config.evaluation.min_group_size
    )
    population = replace(population, segments=read_segments(table, config))
    features, controls = None, list[ControlInfo]()
    if config.controls:
        examiner = Examiner(table, main, population, attributes, np.zeros(len(weight), bool))
        encoded, controls = read_controls(table, config, examiner, rows.left)
        population = replace(population, controls=encoded)
    if config.trains and labels:
        examiner = Examiner(table, main[labels.known[main]], population, attributes, labels.values)
        roles = _roles(config, table, recorded, identity)
        features = read_features(table, first, config, roles, examiner)
    dataset = Dataset(
        table=table,
        source=source,
        test_set_hashes={name: other.sha256 for name, other in others.items()},
        main=main,
        test_sets=test_sets,
        used=rows.left,
        withheld=rows.left[:0],
        left_out=rows.left_out,
        outcome=outcome,
        labels=labels,
        favorable=favorable,
        costs=config.error_costs,
        positive_name=positive_name,
        favorable_name=favorable_name,
        identity=identity,
        population=population,
        attributes=attributes,
        recorded=recorded,
        features=features,
        controls=controls,
        apart=main[:0],
    )
    least = config.least_in_a_total
    dataset = dataset.made_safe([main], least)
    check_segments(population, dataset.main, config.evaluation.min_group_size)
    return replace(
        dataset, apart=dataset.guard(least).apart_from_segments([dataset.main], main[:0])
    )


def _attributes(
    config: Config, table: Table
) -> tuple[dict[str, tuple[Attribute, Array]], dict[str, Array]]:
    """Each with its rows' groups; and for those from columns, the rows' shares in them."""
    built, shares = {}, {}
    for name, spec in config.groups.items():
        if spec.columns:
            attribute, codes, shares[name] = build_from_columns(name, spec, table)
            built[name] = attribute, codes
        else:
            built[name] = build_attribute(name, spec, table)
    return built, shares


def _wanted(config: Config, scored: Callable[[str], bool]) -> Wanted:
    named, dropped = ({*map(name_key, names)} for names in (config.named_columns, config.data.drop))
    learns_from_all = config.trains and not config.data.features

    def keeps(name: str, first_cells: Sequence[str]) -> bool:
        key = name_key(name)
        return (
            key in named
            or scored(name)
            or (learns_from_all and key not in dropped)
            or any(model.has_member_column(key) for model in config.models.values())
            or (config.data.person is None and looks_like_ids(name, first_cells))
        )

    return Wanted(config.named_columns, keeps)


def _possible_ids(table: Table, config: Config) -> list[str]:
    """The columns that may tell people apart, if the config does not say which does."""
    if config.data.person is not None:
        return []
    roles = {*map(name_key, config.role_columns)}
    return [
        name
        for name in table.names
        if name_key(name) not in roles
        and not table.is_ambiguous(name)
        and looks_like_ids(name, as_text(table.series(name).head(HEAD_ROWS)).tolist())
    ]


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


@dataclass
class _Rows:
    """The rows that are still in, and how many went for each reason."""

    left: Array
    left_out: dict[str, int]

    def note(self, reason: str, count: int) -> None:
        if count:
            self.left_out[reason] = count

    def keep(self, has: Array, reason: str) -> None:
        self.note(reason, int((~has[self.left]).sum()))
        self.left = self.left[has[self.left]]

    def sample(self, size: int | None, seed: int) -> None:
        if size is not None and size < len(self.left):
            self.note("not in the sample", len(self.left) - size)
            self.left = pd.Series(self.left).sample(size, random_state=seed).to_numpy()


def _keep_used(rows: _Rows, recorded: Mapping[str, Recorded], labels: Labels | None) -> None:
    """Keep the rows that have an output, or one of the `labels` for models to learn."""
    usable = {f"no output from {name}": model.known for name, model in recorded.items()}
    reason = next(iter(usable)) if len(usable) == 1 else "no output from any model"
    if labels:
        usable["no label"], reason = labels.known, f"no label and {reason}"
    for lack, has in usable.items():
        if not has[rows.left].any():
            raise AuditError(f"Every row has {lack}. Fill them in, or remove the model.")
    rows.keep(np.any(list(usable.values()), axis=0), reason)


def _population(
    identity: Identity,
    weight: Array,
    built: Mapping[str, tuple[Attribute, Array]],
    shares: Mapping[str, Array],
    counted: Array,
    min_group_size: int,
) -> Population:
    """A reference that is not named is the group with most people in the `counted` rows."""
    everyone, groupings = Population(identity.person, weight, {}), {}
    for name, (attribute, codes) in built.items():
        grouping = Grouping(name, attribute.groups, None, codes, shares.get(name))
        sizes = everyone.head_counts(grouping, counted)
        reference = attribute.reference
        if reference is not None and not attribute.two_sided and sizes[reference] < min_group_size:
            if not attribute.parts:
                raise AuditError(
                    f"groups.{name}.reference: {attribute.groups[reference]!r} has "
                    f"{sizes[reference]} people, fewer than evaluation.min_group_size. Choose a "
                    "larger group."
                )
            reference = None
        reference = int(sizes.argmax()) if reference is None else reference
        groupings[name] = replace(grouping, reference=reference)
    return Population(identity.person, weight, groupings)


def _roles(
    config: Config, table: Table, recorded: Mapping[str, Recorded], identity: Identity
) -> dict[str, str]:
    """The columns that are never features, and the key that gives each its role."""
    named = {
        "data.target": config.data.target,
        "data.weight": config.data.weight,
        "evaluation.split_column": config.evaluation.split_column,
    }
    roles = {table.resolve(name, place): place for place, name in named.items() if name}
    if identity.column and name_key(identity.column) not in map(
        name_key, config.data.features or ()
    ):
        roles[identity.column] = "data.person"
    return roles | {
        column: f"models.{name}" for name, model in recorded.items() for column in model.columns
    }
