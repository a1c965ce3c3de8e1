"""Which rows train and which are scored, in each split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config, Evaluation
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.population import People
from fairstab_report.data.segments import check_segments
from fairstab_report.errors import AuditError, listing
from fairstab_report.result.figures import EVERYONE, HOLDOUT, TEST

TRAIN = "train"
MARKS = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST, "holdout": HOLDOUT}

SEARCH_FOLDS = 3
# The least that a search can go on: people, and people with each label.
SEARCH_PEOPLE, SEARCH_EACH_LABEL = 45, 6
# It takes no more people than it needs for all of these: a share that is a little more than six
# splits leave, so many in all, and so many with the rarer label.
SEARCH_SHARE, SEARCH_PLENTY, SEARCH_RARE = 0.3, 10_000, 500
# A split is known by its seed, and no config can give one as large as this.
SEARCH_SEED = 2**32


@dataclass(frozen=True)
class Split:
    seed: int
    train: Array
    test_sets: dict[str, Array]

    @cached_property
    def scored(self) -> Array:
        """The rows of all test sets, end to end: the order of every array of scores."""
        return np.concatenate([self.train[:0], *self.test_sets.values()])

    def place_of(self, test_set: str) -> slice:
        """Where a test set's rows lie in `scored`."""
        sizes = [len(rows) for rows in self.test_sets.values()]
        at = list(self.test_sets).index(test_set)
        return slice(sum(sizes[:at]), sum(sizes[: at + 1]))


def rows_of(splits: Sequence[Split]) -> Array:
    """The test rows of each, end to end."""
    return np.concatenate([split.test_sets[TEST] for split in splits])


def make_splits(dataset: Dataset, config: Config) -> list[Split]:
    """People are split, so that all of a person's rows are on one side."""
    settings = config.evaluation
    rows, confirming = dataset.main, dict(dataset.test_sets)
    if config.trains:
        _require_both_labels(dataset, rows[dataset.labelled[rows]], "The data")
    marks = _read_marks(dataset, config)
    if marks is not None and (held := marks[rows] == HOLDOUT).any():
        rows, confirming = rows[~held], {HOLDOUT: rows[held], **confirming}
    elif settings.holdout:
        rows, holdout = _divide(dataset, rows, settings.holdout, settings.seed, settings)
        confirming = {HOLDOUT: holdout, **confirming}
    unlabelled = rows[:0]
    if config.trains:
        unlabelled = rows[~dataset.labelled[rows] & dataset.scorable[rows]]
        rows = rows[dataset.labelled[rows]]
    if marks is not None:
        seed = settings.seeds[0] if isinstance(settings.splits, list) else settings.seed
        pairs = {seed: (rows[marks[rows] == TRAIN], rows[marks[rows] == TEST])}
        if not len(pairs[seed][1]):
            raise AuditError("evaluation.split_column: no usable row is marked test. Mark some.")
    elif config.trains:
        pairs = {
            seed: _divide(dataset, rows, settings.test_fraction, seed, settings)
            for seed in settings.seeds
        }
    else:
        pairs = {settings.seed: (rows[:0], rows)}
    if config.trains:
        for seed, (train, _) in pairs.items():
            _require_both_labels(dataset, train, f"The training part of split {seed}")
    splits = []
    for seed, (train, test) in pairs.items():
        if marks is not None:
            more = unlabelled[marks[unlabelled] == TEST]
        else:
            more = _also_tested(dataset, unlabelled, train, test, seed, settings.test_fraction)
        splits.append(Split(seed, train, {TEST: np.concatenate([test, more]), **confirming}))
    return splits


def _also_tested(
    dataset: Dataset, unlabelled: Array, train: Array, test: Array, seed: int, fraction: float
) -> Array:
    """Rows with no label are tested at the same rate, or shares would leave out the rejected.

    Someone who has a label on another row stays on that row's side.
    """
    if not len(unlabelled):
        return unlabelled
    person = dataset.population.person
    others = np.setdiff1d(person[unlabelled], person[np.concatenate([train, test])])
    drawn = np.random.default_rng(seed).choice(others, round(fraction * len(others)), replace=False)
    return unlabelled[np.isin(person[unlabelled], np.concatenate([person[test], drawn]))]


def everyone_split(dataset: Dataset, config: Config, splits: Sequence[Split]) -> Split | None:
    """The rows that recorded models are judged on, unless those are just the test rows.

    That is all of them, but for any that the data marks as rows which a model learnt from.
    """
    if not dataset.recorded or not (config.trains or HOLDOUT in splits[0].test_sets):
        return None
    rows, marks = dataset.main, _read_marks(dataset, config)
    if marks is not None:
        rows = rows[marks[rows] != TRAIN]
    return Split(config.evaluation.seed, rows[:0], {EVERYONE: rows})


def without_exposed(
    dataset: Dataset, config: Config, splits: Sequence[Split]
) -> tuple[Dataset, list[Split]]:
    """Less the people whom the holdout, the rows marked train or the rest would give away.

    Totals for everyone are published too, so subtracting some of these parts leaves another.
    """
    main, marks = dataset.main, _read_marks(dataset, config)
    held = np.isin(main, splits[0].test_sets.get(HOLDOUT, main[:0]))
    trains = np.zeros(len(main), bool) if marks is None else marks[main] == TRAIN
    parts = [main[part] for part in (held, trains, ~held & ~trains) if part.any()]
    safe = dataset.made_safe(parts, config.least_in_a_total) if len(parts) > 1 else dataset
    if safe is dataset:
        return dataset, list(splits)
    check_segments(safe.population, safe.main, config.evaluation.min_group_size)
    gone = np.setdiff1d(main, safe.main)
    return safe, [
        Split(
            split.seed,
            split.train[~np.isin(split.train, gone)],
            {name: rows[~np.isin(rows, gone)] for name, rows in split.test_sets.items()},
        )
        for split in splits
    ]


def can_search(dataset: Dataset, rows: Array, times: float = 1) -> bool:
    """Whether these labelled rows have so many `times` the people that a search needs."""
    count, sides = dataset.population.count, () if dataset.outcome.amounts else (False, True)
    return count(rows) >= times * SEARCH_PEOPLE and all(
        count(rows[dataset.label[rows] == side]) >= times * SEARCH_EACH_LABEL for side in sides
    )


def search_folds(dataset: Dataset, config: Config, splits: Sequence[Split]) -> list[Split]:
    """Folds of the people who are in no test set of any split, so that a search flatters nothing.

    The splits are as they would be without it, and so is every other candidate's figure.
    """
    if not config.explore:
        return []
    population, main = dataset.population, dataset.main
    tested = population.person[np.concatenate([split.scored for split in splits])]
    rows = main[dataset.scorable[main] & ~np.isin(population.person[main], tested)]
    known = rows[dataset.labelled[rows]]
    if not can_search(dataset, known):
        raise AuditError(
            f"explore: it searches on the people whom no split tests. They are "
            f"{population.count(known):,}, and it needs {SEARCH_PEOPLE}, with {SEARCH_EACH_LABEL} "
            "in each class if there are classes. Add rows, lower evaluation.splits, "
            "test_fraction or holdout, or remove explore."
        )
    most = max(SEARCH_SHARE * population.count(main[dataset.labelled[main]]), SEARCH_PLENTY)
    person = population.number_people(rows)
    strata = dataset.outcome.strata(dataset.label[rows], person)
    lots = np.random.default_rng(config.evaluation.seed).random(len(strata))
    fold = (np.argsort(np.lexsort([lots, strata])) % SEARCH_FOLDS)[person]
    rarest = np.unique(strata, return_counts=True)[1].min()
    kept = lots[person] < max(most / population.count(known), SEARCH_RARE / rarest)
    rows, fold = rows[kept], fold[kept]
    return [
        Split(
            SEARCH_SEED + at, rows[(fold != at) & dataset.labelled[rows]], {TEST: rows[fold == at]}
        )
        for at in range(SEARCH_FOLDS)
    ]


def whole_split(dataset: Dataset, split: Split) -> Split:
    """All labelled rows outside the holdout as training rows, for the fit that is deployed."""
    rows = np.sort(np.concatenate([split.train, split.test_sets[TEST]]))
    return Split(split.seed, rows[dataset.labelled[rows]], {})


def _divide(
    dataset: Dataset, rows: Array, fraction: float, seed: int, settings: Evaluation
) -> tuple[Array, Array]:
    from sklearn.model_selection import train_test_split

    person = dataset.population.number_people(rows)
    strata = dataset.outcome.strata(dataset.label[rows], person) if settings.stratify else None
    try:
        rest, part = train_test_split(
            np.arange(person.max() + 1), test_size=fraction, random_state=seed, stratify=strata
        )
    except ValueError as error:
        rare = (
            ""
            if dataset.outcome.amounts
            else f", with {dataset.label[rows].sum():,} positive rows,"
        )
        raise AuditError(
            f"{person.max() + 1:,} people{rare} are "
            f"too few to set aside a share of {fraction:g}. Add rows, or change "
            "evaluation.test_fraction, holdout or stratify."
        ) from error
    people = People(person)
    return rows[people.rows_of(rest)], rows[people.rows_of(part)]


def _require_both_labels(dataset: Dataset, rows: Array, what: str) -> None:
    if len(np.unique(dataset.label[rows])) < 2:
        if dataset.outcome.amounts:
            raise AuditError(
                f"{what} has one amount only, so no model can learn. Check data.target."
            )
        raise AuditError(
            f"{what} does not have both labels, so no model can learn. "
            "Check data.target and data.positive, or add rows with the other label."
        )


def _read_marks(dataset: Dataset, config: Config) -> Array | None:
    if not config.evaluation.split_column:
        return None
    column = dataset.table.column(config.evaluation.split_column, "evaluation.split_column")
    found = column.categories()
    marks = found.spread((MARKS.get(key, "") for key in found.keys), "")
    if len(wrong := dataset.main[marks[dataset.main] == ""]):
        given = [*found.names, ""][found.codes[wrong[0]]]
        raise AuditError(
            f"evaluation.split_column: row {dataset.table.cells.index[wrong[0]]} is marked "
            f"{given!r}. Mark each row as one of {listing([TRAIN, TEST, HOLDOUT])}."
        )
    if config.trains:
        _require_people_together(dataset, marks == TRAIN)
    return marks


def _require_people_together(dataset: Dataset, trains: Array) -> None:
    rows, person = dataset.main, dataset.population.person
    leaking = rows[~trains[rows] & np.isin(person[rows], person[rows[trains[rows]]])]
    if len(leaking):
        raise AuditError(
            f"evaluation.split_column: the {dataset.identity.column!r} of row "
            f"{dataset.table.cells.index[leaking[0]]} is on training rows too, so a model would be "
            "tested on people whom it has learnt. Mark each person's rows alike, or set "
            "data.person to none if that is how it will be used."
        )
