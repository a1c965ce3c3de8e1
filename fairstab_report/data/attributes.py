"""Protected attributes: which group each row belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Group
from fairstab_report.data.columns import Categories, Table, value_key
from fairstab_report.data.population import UNKNOWN
from fairstab_report.errors import AuditError, listing

SIDES = ("disadvantaged", "privileged")
DISADVANTAGED, PRIVILEGED = 0, 1
FEWER_GROUPS = "Use bins, or privileged / disadvantaged, to make fewer."


@dataclass(frozen=True)
class Attribute:
    """A rule that puts rows into groups, by one column or by the groups of its `parts`."""

    name: str
    columns: tuple[str, ...]
    groups: tuple[str, ...]
    two_sided: bool = False
    reference: int | None = None
    values: tuple[tuple[str, ...], ...] = ()
    bins: tuple[float, ...] = ()
    parts: tuple["Attribute", ...] = ()
    by_key: Mapping[str, int] = field(default_factory=dict)
    otherwise: int = UNKNOWN

    def assign(self, table: Table) -> Array:
        """Each row's group, or UNKNOWN."""
        if self.parts:
            return self.combine([part.assign(table) for part in self.parts])
        return self.lookup(_categories(table, self.columns[0], self.bins, self.name))

    def combine(self, codes: Sequence[Array]) -> Array:
        return self.lookup(_combinations(self.parts, codes))

    def lookup(self, found: Categories) -> Array:
        groups = [self.by_key.get(key, self.otherwise) for key in found.keys]
        return np.asarray(np.array([*groups, UNKNOWN], np.int32)[found.codes])


def build_attribute(name: str, spec: Group, table: Table) -> tuple[Attribute, Array]:
    place = f"groups.{name}"
    column = table.resolve(spec.column or name, place)
    bins = tuple(spec.bins or ())
    found = _categories(table, column, bins, name)
    if len(found.keys) < 2:
        raise AuditError(
            f"{place}: {column!r} has "
            f"{'only ' + listing(found.names) if found.names else 'no values'}, so there is "
            f"nobody to compare. {'Change the bins' if bins else 'Choose another column'}, or "
            "remove the attribute."
        )
    if spec.privileged or spec.disadvantaged:
        attribute = _two_sided(name, column, spec, found)
    else:
        limits.require(len(found.keys), limits.GROUPS, f"groups in {place}", FEWER_GROUPS)
        reference = (
            None
            if spec.reference is None
            else found.position(spec.reference, f"{place}.reference", column)
        )
        attribute = _group_per_value(name, (column,), found, reference)
    attribute = replace(attribute, bins=bins)
    return attribute, attribute.lookup(found)


def _group_per_value(
    name: str, columns: tuple[str, ...], found: Categories, reference: int | None
) -> Attribute:
    by_key = {key: position for position, key in enumerate(found.keys)}
    return Attribute(name, columns, tuple(found.names), reference=reference, by_key=by_key)


def _two_sided(name: str, column: str, spec: Group, found: Categories) -> Attribute:
    by_key: dict[str, int] = {}
    for side, values in enumerate((spec.disadvantaged, spec.privileged)):
        for value in values or ():
            key = found.keys[found.position(value, f"groups.{name}.{SIDES[side]}", column)]
            if by_key.setdefault(key, side) != side:
                raise AuditError(f"groups.{name}: {value!r} is on both sides. Keep it on one.")
    if spec.disadvantaged and spec.privileged:
        otherwise = UNKNOWN
    else:
        otherwise = DISADVANTAGED if spec.privileged else PRIVILEGED
    sides = tuple(
        tuple(
            text
            for key, text in zip(found.keys, found.names, strict=True)
            if by_key.get(key, otherwise) == side
        )
        for side in (DISADVANTAGED, PRIVILEGED)
    )
    if not all(sides):
        raise AuditError(
            f"groups.{name}: every value is on one side, so there is nobody to compare. List fewer."
        )
    return Attribute(
        name, (column,), SIDES, True, PRIVILEGED, sides, by_key=by_key, otherwise=otherwise
    )


def build_intersection(
    parts: Sequence[Attribute], codes: Sequence[Array]
) -> tuple[Attribute, Array]:
    name = "&".join(part.name for part in parts)
    columns = tuple(column for part in parts for column in part.columns)
    found = _combinations(parts, codes)
    if all(part.two_sided for part in parts):
        by_key = {_combination_key([DISADVANTAGED] * len(parts)): DISADVANTAGED}
        values = (("disadvantaged on every part",), ("everyone else",))
        attribute = Attribute(
            name, columns, SIDES, True, PRIVILEGED, values, by_key=by_key, otherwise=PRIVILEGED
        )
    else:
        limits.require(
            len(found.keys), limits.GROUPS, f"groups in the intersection {name}", FEWER_GROUPS
        )
        if not found.keys:
            raise AuditError(
                f"intersections: no row has a value for every part of {name}. Remove it."
            )
        named = _combination_key([part.reference for part in parts])
        attribute = _group_per_value(
            name, columns, found, found.keys.index(named) if named in found.keys else None
        )
    attribute = replace(attribute, parts=tuple(parts))
    return attribute, attribute.lookup(found)


def _combination_key(groups: Sequence[int | None]) -> str:
    return " ".join(map(str, groups))


def _combinations(parts: Sequence[Attribute], codes: Sequence[Array]) -> Categories:
    known = np.flatnonzero(np.min(codes, axis=0) != UNKNOWN)
    position, first = np.zeros(len(known), np.int64), known
    for part, part_codes in zip(parts, codes, strict=True):
        _, first, position = np.unique(position * len(part.groups) + part_codes[known], True, True)
    found = np.transpose([part_codes[known[first]] for part_codes in codes]).tolist()
    combined = np.full(len(codes[0]), UNKNOWN, np.int32)
    combined[known] = position
    names = [
        "&".join(part.groups[at] for part, at in zip(parts, groups, strict=True))
        for groups in found
    ]
    return Categories(combined, [_combination_key(groups) for groups in found], names)


def _categories(table: Table, column: str, bins: tuple[float, ...], name: str) -> Categories:
    cells = table.column(column, f"groups.{name}")
    if not bins:
        return cells.categories()
    numbers = cells.numbers()
    edges = [f"{edge:.15g}" for edge in bins]
    names = [
        f"under {edges[0]}",
        *(f"{a} to under {b}" for a, b in pairwise(edges)),
        f"{edges[-1]} and over",
    ]
    known = ~np.isnan(numbers)
    occupied, position = np.unique(np.digitize(numbers[known], bins), return_inverse=True)
    codes = np.full(len(numbers), UNKNOWN, np.int32)
    codes[known] = position
    return Categories(
        codes, [value_key(names[at]) for at in occupied], [names[at] for at in occupied]
    )
