"""Keeps the text of cells that few people have out of what is published."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain, count

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.columns import Table
from fairstab_report.data.values import Categories, name_key
from fairstab_report.result.data import RARE


def holders(found: Categories, person: Array) -> dict[str, int]:
    """How many people have each value, by its `name_key`."""
    known, size = found.codes >= 0, len(found.keys)
    codes = found.codes[known]
    if person.max() < len(person) - 1:  # Someone has several rows.
        codes = pd.unique(person[known].astype(np.int64) * size + codes) % size
    people = np.bincount(codes, minlength=size).tolist()
    return dict(zip(map(name_key, found.names), people, strict=True))


def common(
    values: Iterable[str], people: dict[str, int], config: Config, named: Collection[str] = ()
) -> tuple[str, ...]:
    """The values that enough people have or the config has `named`, and a word for the rest."""
    least = max(config.evaluation.min_group_size, 2)
    shown = [
        value if people.get(name_key(value), 0) >= least or name_key(value) in named else None
        for value in values
    ]
    return (*filter(None, shown), *([RARE] if None in shown else []))


def without_rare_values(
    attribute: Attribute, table: Table, person: Array, config: Config
) -> Attribute:
    """A group keeps its name, unless that is one person's value and they get no figures."""
    spec = attribute.spec
    if spec.columns or (spec.bins and not attribute.unknown_values):
        return attribute
    listed = (spec.privileged, spec.disadvantaged, spec.unknown, spec.merge, *spec.merge.values())
    named = {name_key(value) for value in chain([spec.reference or ""], *filter(None, listed))}
    people = holders(table.column(attribute.columns[0]).categories(), person)
    attribute = replace(
        attribute,
        typed_values=attribute.values,
        unknown_values=common(attribute.unknown_values, people, config, named),
    )
    if spec.bins:
        return attribute
    if attribute.two_sided:
        values = tuple(common(each, people, config, named) for each in attribute.values)
        return replace(attribute, values=values)
    groups, own = list(attribute.groups), list(attribute.values)
    names = (name for number in count(1) if (name := f"(withheld {number})") not in groups)
    for at, key in enumerate(map(name_key, attribute.groups)):
        if config.least_in_a_total > 1 and key not in named and people.get(key, 0) < 2:
            groups[at], own[at] = next(names), ()
    return replace(attribute, groups=tuple(groups), values=tuple(own))
