"""The columns that models learn from, as one matrix of numbers and category codes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.associations import ranks
from fairstab_report.data.columns import Column, Table
from fairstab_report.data.contents import unusable
from fairstab_report.data.suspects import Examiner
from fairstab_report.data.unknowns import means_unknown
from fairstab_report.data.values import Vocabulary
from fairstab_report.errors import AuditError
from fairstab_report.result.data import FeatureInfo

MOST_CATEGORIES = 100
STRAY_FIX = "Correct it, list it under data.missing, or list the column under data.categorical."


@dataclass(frozen=True)
class Feature:
    """A column of numbers, or of the categories in `keys`. `capped` keeps only the commonest."""

    name: str
    keys: tuple[str, ...] | None = None
    capped: bool = False

    @property
    def width(self) -> int:
        """How many columns it becomes when encoded."""
        if self.keys is None:
            return 1
        return MOST_CATEGORIES if self.capped else len(self.keys)

    def read(self, column: Column) -> Array:
        """Numbers with NaN for none; or codes, with -1 for none and -2 for a new category."""
        if self.keys is None:
            return column.numbers(STRAY_FIX)
        found = column.categories()
        positions = map(Vocabulary(self.keys).find, found.keys)
        return found.spread((-2 if at is None else at for at in positions), -1.0)


@dataclass
class Features:
    """What models learn from.

    Attributes:
        raw_columns: those that an estimator gets which encodes them itself.
        copies: the columns that were left out for being a protected attribute, and which one.
        protected: the columns that models do see and that are an attribute, or a listed copy of
            one, and which one.
        leaks: the features that nearly give the label away, and that the config does not list.
        confirmed: those that do so too, but that it lists.
        associations: how strongly each other feature goes with each attribute.
    """

    matrix: Array
    columns: list[Feature] = field(default_factory=list)
    raw_columns: list[str] = field(default_factory=list)
    described: list[FeatureInfo] = field(default_factory=list)
    copies: dict[str, str] = field(default_factory=dict)
    protected: list[tuple[str, str]] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)
    confirmed: list[str] = field(default_factory=list)
    associations: dict[str, dict[str, float]] = field(default_factory=dict)

    def attributes(self, dropped: Collection[str] = ()) -> list[str]:
        """Those that a model sees, if it does without the `dropped` features."""
        return list(dict.fromkeys(key for name, key in self.protected if name not in dropped))

    @property
    def unsafe(self) -> list[str]:
        """A model that needs an attribute may be unlawful, and one with a leak cannot qualify."""
        return [
            name for name in self.raw_columns if name in dict(self.protected) or name in self.leaks
        ]

    def add(self, feature: Feature, values: Array) -> None:
        self.matrix[:, len(self.columns)] = values
        self.columns.append(feature)
        self.raw_columns.append(feature.name)
        self.described.append(_describe(feature, values))

    def leave_out(self, name: str, why: str) -> None:
        self.described.append(FeatureInfo(name=name, treatment=f"left out{why}", missing=0))


def read_features(
    table: Table, main: Table, config: Config, roles: Mapping[str, str], examiner: Examiner
) -> Features:
    """Every column that has no other role, in the file's order.

    `roles` has the columns that can be no feature, and the key that says so. Further test sets
    decide nothing here, so `main` is the table without them.
    """
    categorical, numeric, dropped, listed = (
        {table.resolve(name, f"data.{key}") for name in getattr(config.data, key) or ()}
        for key in ("categorical", "numeric", "drop", "features")
    )
    for name in listed & {*roles, *dropped}:
        raise AuditError(
            f"data.features: {name!r} is in {roles.get(name, 'data.drop')} too. Remove one."
        )
    protected = [
        (table.resolve(column, "groups"), key)
        for key, group in config.groups.items()
        for column in group.read_from(key)
    ]
    seen = [(name, key) for name, key in protected if config.groups[key].feature or name in listed]
    allowed = {*dict(seen)}
    hidden = {*roles, *dropped, *dict(protected)} - (allowed - {*roles, *dropped})
    names = [n for n in table.names if n not in hidden and (not listed or n in listed | allowed)]
    if not names:
        raise AuditError(
            "No column is left for models to learn from. Add features, or take some off data.drop."
        )
    features = Features(np.empty((len(table.cells), len(names)), order="F"), protected=seen)
    for name in names:
        column = table.column(name)
        own = column if table is main else main.column(name)
        held = None if name in categorical | numeric | listed else unusable(own)
        if held:
            features.leave_out(name, f": it holds {held}")
            if held != "people's names":
                features.raw_columns.append(name)
            continue
        feature = Feature(name)
        if name in categorical or not (column.is_numeric or name in numeric):
            capped = name not in categorical and own.filled.sum() > MOST_CATEGORIES
            feature = Feature(name, tuple(column.categories().keys), bool(capped))
        _admit(features, feature, feature.read(column), examiner, listed=name in listed)
    features.matrix = features.matrix[:, : len(features.columns)]
    limits.require(
        sum(feature.width for feature in features.columns),
        limits.ENCODED_COLUMNS,
        "columns after one-hot encoding",
        "Move ids from data.categorical to data.drop.",
    )
    people = {name for name, role in roles.items() if role == "data.person"}
    for name in people:
        features.leave_out(name, ": it tells people apart")
    for name in sorted(dropped - people):
        features.leave_out(name, " by the config")
    return features


def _admit(
    features: Features, feature: Feature, values: Array, examiner: Examiner, *, listed: bool
) -> None:
    """Add the feature, unless it is a copy of an attribute that models may not see."""
    ordered, sample = feature.keys is None, values[examiner.rows]
    codes = ranks(sample) if ordered else sample.astype(int)
    no_answer = [at for at, key in enumerate(feature.keys or ()) if means_unknown(key)]
    answers = np.where(np.isin(codes, no_answer), -1, codes)
    copied = examiner.copied_attribute(answers, ordered=ordered)
    if copied and not (listed or copied in features.attributes()):
        features.copies[feature.name] = copied
        features.leave_out(feature.name, f": it is a copy of {copied}")
        return
    if copied:
        features.protected.append((feature.name, copied))
    features.add(feature, values)
    if examiner.gives_label_away(codes, ordered=ordered):
        (features.confirmed if listed else features.leaks).append(feature.name)
    if not copied:
        features.associations[feature.name] = examiner.associations(codes, ordered=ordered)


def _describe(feature: Feature, values: Array) -> FeatureInfo:
    if feature.keys is None:
        treatment, filling = "number, standardised", "the training median"
        missing = int(np.isnan(values).sum())
    else:
        kept = f", the {MOST_CATEGORIES - 1} commonest kept" if feature.capped else ""
        treatment = f"{len(feature.keys):,} categories{kept}, one-hot encoded"
        missing, filling = int((values == -1).sum()), "a category of its own"
    if missing:
        treatment += f"; missing: {filling}"
    return FeatureInfo(name=feature.name, treatment=treatment, missing=missing)
