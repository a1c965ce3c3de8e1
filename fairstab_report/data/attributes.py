"""Protected attributes: which group each row belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import pairwise

import numpy as np
import pandas as pd

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Group
from fairstab_report.data.columns import Column, Table
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.unknowns import means_unknown
from fairstab_report.data.values import Categories, Vocabulary, name_key, natural_order, value_key
from fairstab_report.errors import AuditError, listing
from fairstab_report.result.data import group_label, some_of

SIDES = ("disadvantaged", "privileged")
DISADVANTAGED, PRIVILEGED = 0, 1
FEWER_GROUPS = "Use bins, merge, or privileged / disadvantaged, to make fewer."


@dataclass(frozen=True)
class Attribute:
    """Puts rows into groups, by one column and its `spec`, or by the groups of its `parts`.

    Attributes:
        values: for each group, the column's values in it, commonest first.
        typed_values: the same with the rare ones that `values` leaves out. For the terminal only.
        unknown_values: the column's values that name no group.
        by_key: the group of each value or combination that the data has.
        otherwise: the group of any other.
    """

    name: str
    columns: tuple[str, ...]
    groups: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]
    by_key: Mapping[str, int]
    two_sided: bool = False
    reference: int | None = None
    otherwise: int = UNKNOWN
    unknown_values: tuple[str, ...] = ()
    spec: Group = field(default_factory=Group)
    parts: tuple["Attribute", ...] = ()
    typed_values: tuple[tuple[str, ...], ...] = ()

    @property
    def labels(self) -> list[str]:
        """Each group's name, with its values where the name does not give them."""
        return [group_label(*pair) for pair in zip(self.groups, self.values, strict=True)]

    def assign(self, table: Table) -> Array:
        """Each row's group, or UNKNOWN."""
        if self.parts:
            return self.lookup(_combinations(self.parts, [p.assign(table) for p in self.parts]))
        return self.lookup(_categories(table, self.columns[0], self.spec, f"groups.{self.name}"))

    def lookup(self, found: Categories) -> Array:
        known, groups = Vocabulary(self.by_key), list(self.by_key.values())

        def group_of(key: str) -> int:
            if (at := known.find(key)) is not None:
                return groups[at]
            return UNKNOWN if is_unknown(key, self.spec) else self.otherwise

        return found.spread(map(group_of, found.keys), UNKNOWN).astype(np.int32)


def is_unknown(value: str, spec: Group) -> bool:
    """A value that the config puts on a side, or makes the reference, is never so by default."""
    if spec.unknown is not None:
        return value_key(value) in map(value_key, spec.unknown)
    named = [*(spec.privileged or ()), *(spec.disadvantaged or ()), spec.reference]
    return means_unknown(value) and value_key(value) not in map(value_key, filter(None, named))


def build_attribute(name: str, spec: Group, table: Table) -> tuple[Attribute, Array]:
    place = f"groups.{name}"
    column = table.resolve(spec.column or name, place)
    found = _categories(table, column, spec, place)
    merged = _merged(found, spec, place, column)
    if len(merged.keys) < 2:
        known = f"only {listing(merged.names)}" if merged.names else "no known values"
        fix = "Change the bins" if spec.bins else "Choose another column"
        if not spec.bins and len(found.keys) > 1:
            fix = "Change its unknown or merge"
        raise AuditError(
            f"{place}: {column!r} has {known}, so there is nobody to compare. {fix}, or remove the "
            "attribute."
        )
    two_sided = bool(spec.privileged or spec.disadvantaged)
    if two_sided:
        otherwise, sides = _sides(spec, merged, place, column)
        group_of, groups, reference = merged.spread(sides, UNKNOWN), list(SIDES), PRIVILEGED
    else:
        limits.require(len(merged.keys), limits.GROUPS, f"groups in {place}", FEWER_GROUPS)
        otherwise, group_of, groups = UNKNOWN, merged.codes, merged.names
    commonest = np.argsort(-found.counts, kind="stable")
    values = [
        tuple(found.names[at] for at in commonest[group_of[commonest] == group])
        for group in (*range(len(groups)), UNKNOWN)
    ]
    strays = (
        [text for text in table.column(column).strays if is_unknown(text, spec)]
        if spec.bins
        else []
    )
    attribute = Attribute(
        name,
        (column,),
        tuple(groups),
        tuple(values[:-1]),
        dict(zip(found.keys, group_of.tolist(), strict=True)),
        two_sided,
        reference if two_sided else _named_reference(spec, merged, place, column),
        otherwise,
        (*values[-1], *strays),
        spec,
    )
    return attribute, attribute.lookup(found)


def _merged(found: Categories, spec: Group, place: str, column: str) -> Categories:
    """The values after `merge`, less the unknown ones. It has a code for each value of `found`."""
    names: dict[int, str] = {}
    for name, values in spec.merge.items():
        for value in values:
            if names.setdefault(found.position(value, f"{place}.merge", column), name) != name:
                raise AuditError(f"{place}.merge: {value!r} is listed twice. Keep it in one group.")
    listed = {found.vocabulary.find(value) for value in spec.unknown or ()}
    _refuse_misspelt(found, listed, spec, place)
    named = {
        at: names.get(at, own)
        for at, own in enumerate(found.names)
        if at not in listed and not is_unknown(names.get(at, own), spec)
    }
    spelled = {name_key(name): name for name in (*named.values(), *spec.merge)}
    keys = {name_key(name) for name in named.values()}
    in_order = found.keys if spec.bins else sorted(keys, key=natural_order)
    order = {
        key: at
        for at, key in enumerate(k for k in dict.fromkeys([*in_order, *spelled]) if k in keys)
    }
    codes = [
        order[name_key(named[at])] if at in named else UNKNOWN for at in range(len(found.keys))
    ]
    return Categories(np.array(codes, np.int32), list(order), [spelled[key] for key in order])


def _refuse_misspelt(found: Categories, listed: set[int | None], spec: Group, place: str) -> None:
    """A value under `unknown` may be absent from one file, but not be a slip for another."""
    others = {key: found.names[at] for at, key in enumerate(found.keys) if at not in listed}
    for value in (value for value in spec.unknown or () if found.vocabulary.find(value) is None):
        if not spec.bins and (near := get_close_matches(name_key(value), others, 1, 0.85)):
            raise AuditError(
                f"{place}.unknown: no row is {value!r}. Did you mean {others[near[0]]!r}?"
            )


def _named_reference(spec: Group, values: Categories, place: str, column: str) -> int | None:
    if spec.reference is None:
        return None
    return values.position(spec.reference, f"{place}.reference", column)


def _sides(spec: Group, values: Categories, place: str, column: str) -> tuple[int, list[int]]:
    """The side of a value that neither list has, and each value's side."""
    listed: dict[int, int] = {}
    for side, given in enumerate((spec.disadvantaged, spec.privileged)):
        for value in given or ():
            at = values.position(value, f"{place}.{SIDES[side]}", column)
            if listed.setdefault(at, side) != side:
                raise AuditError(f"{place}: {value!r} is on both sides. Keep it on one.")
    if spec.disadvantaged and spec.privileged:
        otherwise = UNKNOWN
    else:
        otherwise = DISADVANTAGED if spec.privileged else PRIVILEGED
    sides = [listed.get(at, otherwise) for at in range(len(values.keys))]
    if not {DISADVANTAGED, PRIVILEGED} <= set(sides):
        raise AuditError(
            f"{place}: every known value is on one side, so there is nobody to compare. List fewer."
        )
    return otherwise, sides


def build_intersection(
    parts: Sequence[Attribute], codes: Sequence[Array]
) -> tuple[Attribute, Array]:
    name = "&".join(part.name for part in parts)
    columns = tuple(column for part in parts for column in part.columns)
    found = _combinations(parts, codes)
    if not found.keys:
        raise AuditError(f"intersections: no row has a value for every part of {name}. Remove it.")
    if all(part.two_sided for part in parts):
        key = _combination_key([DISADVANTAGED] * len(parts))
        values = ((_combined_values(parts, key),), ("everyone else",))
        attribute = Attribute(
            name, columns, SIDES, values, {key: DISADVANTAGED}, True, PRIVILEGED, PRIVILEGED
        )
    else:
        limits.require(
            len(found.keys), limits.GROUPS, f"groups in the intersection {name}", FEWER_GROUPS
        )
        by_key = {key: at for at, key in enumerate(found.keys)}
        sided = any(part.two_sided for part in parts)
        pairs = zip(found.keys, found.names, strict=True)
        attribute = Attribute(
            name,
            columns,
            tuple(found.names),
            tuple((_combined_values(parts, key) if sided else group,) for key, group in pairs),
            by_key,
            reference=by_key.get(_combination_key([part.reference for part in parts])),
        )
    attribute = replace(attribute, parts=tuple(parts))
    return attribute, attribute.lookup(found)


def _combination_key(groups: Sequence[int | None]) -> str:
    return " ".join(map(str, groups))


def _combined_values(parts: Sequence[Attribute], key: str) -> str:
    groups = zip(parts, map(int, key.split()), strict=True)
    return " & ".join(some_of(p.values[at]) if p.two_sided else p.groups[at] for p, at in groups)


def _combinations(parts: Sequence[Attribute], codes: Sequence[Array]) -> Categories:
    known = np.flatnonzero(np.min(codes, axis=0) != UNKNOWN)
    position = np.zeros(len(known), np.int64)
    for part, part_codes in zip(parts, codes, strict=True):
        position, seen = pd.factorize(position * len(part.groups) + part_codes[known], sort=True)
    example = np.zeros(len(seen), np.int64)
    example[position] = known
    found = np.transpose([part_codes[example] for part_codes in codes]).tolist()
    combined = np.full(len(codes[0]), UNKNOWN, np.int32)
    combined[known] = position
    names = [
        "&".join(part.groups[at] for part, at in zip(parts, groups, strict=True))
        for groups in found
    ]
    return Categories(combined, [_combination_key(groups) for groups in found], names)


def without_unknowns(table: Table, name: str, spec: Group) -> Column:
    """A column of numbers, in which the values that mean unknown are missing."""
    column = table.column(name)
    unknown = [*(spec.unknown or ()), *(text for text in column.strays if is_unknown(text, spec))]
    return replace(table, missing=[*table.missing, *unknown]).column(name) if unknown else column


def _categories(table: Table, column: str, spec: Group, place: str) -> Categories:
    if not spec.bins:
        return table.column(column, place).categories()
    numbers = without_unknowns(table, table.resolve(column, place), spec).numbers(
        f"Correct it, or list it under {place}.unknown."
    )
    edges = [f"{edge:.15g}" for edge in spec.bins]
    names = [
        f"under {edges[0]}",
        *(f"{a} to under {b}" for a, b in pairwise(edges)),
        f"{edges[-1]} and over",
    ]
    known = ~np.isnan(numbers)
    position, occupied = pd.factorize(np.digitize(numbers[known], spec.bins), sort=True)
    codes = np.full(len(numbers), UNKNOWN, np.int32)
    codes[known] = position
    return Categories(codes, [names[at] for at in occupied], [names[at] for at in occupied])
