"""Puts further test sets under the main table, without letting them change how it is read."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config, Group
from fairstab_report.data.attributes import is_unknown
from fairstab_report.data.columns import Column, Table
from fairstab_report.data.values import Categories, name_key
from fairstab_report.errors import AuditError, listing

PLACE = "data.test_sets"


def join_test_sets(
    main: Table,
    others: Sequence[Table],
    config: Config,
    ids: Collection[str],
    scored: Callable[[str], bool],
) -> tuple[Table, Array]:
    """One table of all rows, and which file each came from.

    The columns `ids` may be absent. Those that are `scored` by a fitted model may not.
    """
    tables = [main, *others]
    origin = np.repeat(np.arange(len(tables)), [len(table.cells) for table in tables])
    if not others:
        return main, origin
    data = config.data
    by_value = {key: g for key, g in config.groups.items() if not (g.bins or g.columns)}
    groups = {name_key(g.column or key): g for key, g in by_value.items()}
    classes = [data.target, *(model.decision for model in config.models.values())]
    outcomes = _keys([] if data.amounts else classes)
    coded = outcomes | groups.keys() | _keys([*data.categorical, *config.segments])
    identifying = _keys([*ids, data.person_column])
    joined, readings = {}, {}
    for name in main.names:
        key = name_key(name)
        needed = _is_needed(name, config, ids) or (scored(name) and name not in ids)
        if main.is_ambiguous(name) and not needed:
            continue
        present = [t for t in others if needed or key in _keys(t.names)]
        first, rest = main.column(name), [table.column(name, PLACE) for table in present]
        if key in outcomes or key in groups:
            for table, column in zip(present, rest, strict=True):
                _require_same_values(first, column, table.source, groups.get(key))
        # Codes are joined as text, and so are ids with more digits than a float holds.
        as_codes = key in coded or (key in identifying and (first.known_numbers >= 1e15).any())
        if as_codes:
            known = first.categories()
            parts = [_spelled_as(known, each) for each in (known, *(c.categories() for c in rest))]
        elif all(column.is_numeric and not column.has_strays for column in (first, *rest)):
            # Each file has its own decimal mark, so numbers are read before they are joined.
            parts = [column.numbers() for column in (first, *rest)]
        else:
            parts = [table.series(name).to_numpy(object) for table in (main, *present)]
        by_table = dict(zip(map(id, (main, *present)), parts, strict=True))
        joined[name] = np.concatenate(
            [by_table.get(id(table), np.full(len(table.cells), np.nan)) for table in tables]
        )
        readings[key] = first.reading._replace(mark=".") if as_codes else first.reading
    lines = [
        *main.cells.index,
        *(f"{line} of {table.source}" for table in others for line in table.cells.index),
    ]
    unread = [*main.unread, *(name for name in main.names if name not in joined)]
    cells = pd.DataFrame(joined).set_axis(lines)
    table = replace(main, cells=cells, unread=unread, readings=readings, decimal=None, typed=False)
    return table, origin


def _keys(names: Sequence[str | None]) -> set[str]:
    return {name_key(name) for name in names if name}


def _is_needed(name: str, config: Config, ids: Collection[str]) -> bool:
    key, data = name_key(name), config.data
    if key in _keys([config.evaluation.split_column, data.person_column, *data.drop]):
        return False
    if key in _keys(config.named_columns):
        return True
    if config.trains and not data.features and name not in ids:
        return True
    return any(model.has_member_column(key) for model in config.models.values())


def _spelled_as(known: Categories, found: Categories) -> Array:
    """Each row's value, as the main data spells it if it has it."""
    positions = map(known.vocabulary.find, found.keys)
    names = [
        own if at is None else known.names[at]
        for own, at in zip(found.names, positions, strict=True)
    ]
    return np.asarray(np.array([*names, None], object)[found.codes])


def _require_same_values(main: Column, other: Column, source: str, group: Group | None) -> None:
    known, found = main.categories(), other.categories(outcome=True)
    new = [
        name
        for name in found.names
        if known.vocabulary.find(name) is None and not (group and is_unknown(name, group))
    ]
    if new:
        raise AuditError(
            f"{PLACE}: column {main.name!r} of {source} has {listing(new)}, where the main data "
            f"has {listing(known.names)}. Spell them alike, or list them under data.missing."
        )
