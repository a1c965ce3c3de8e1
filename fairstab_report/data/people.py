"""Works out which rows are one person."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.data.associations import agreement, same_key_pairs
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.columns import Column, Table
from fairstab_report.data.contents import FEW_VALUES, names_a_person_id, names_something_shared
from fairstab_report.data.unknowns import means_unknown
from fairstab_report.data.values import name_words

# How far an id's repeats must agree on the attributes, from 0 for chance to 1. One that is named
# like a person's must on some attribute, since records hold errors; any other on every one.
NAMED_AGREEMENT, UNNAMED_AGREEMENT = 0.5, 0.9
LEAST_PEOPLE = 8
PLACEHOLDER = r"(0+|-\d+|9{3,})(\.0*)?|x+"


@dataclass(frozen=True)
class Identity:
    """Each row's person. Without a `column`, every row is a person of its own.

    `doubted` has the ids that repeat, and whose name and repeats point different ways.
    """

    person: Array
    column: str | None = None
    doubted: Sequence[str] = ()


def identify(
    table: Table,
    main: Array,
    attributes: Mapping[str, tuple[Attribute, Array]],
    *,
    named: str | None,
    possible: Sequence[str],
) -> Identity:
    """By the `named` column, or else by the `possible` one that the `main` rows bear out."""
    lasting = _lasting(list(attributes.values()))
    if named:
        column = table.column(named, "data.person")
        return Identity(_numbered(_ids(column, lasting)), column.name)
    believed: list[tuple[bool, int, str, Array]] = []
    doubted, each_their_own = [], False
    for name in sorted(possible):
        ids, personal = _ids(table.column(name), lasting), names_a_person_id(name)
        pairs, filled = same_key_pairs(ids[main]), int((ids[main] >= 0).sum())
        people = filled - len(pairs[0])
        if people == filled:
            each_their_own |= personal and filled > len(main) / 2
            continue
        agreements = np.nan_to_num([agreement(codes[main], *pairs) for codes in lasting])
        if personal:
            agrees = people >= LEAST_PEOPLE and agreements.max() >= NAMED_AGREEMENT
        else:
            agrees = people > FEW_VALUES and agreements.min() >= UNNAMED_AGREEMENT
        if agrees and not names_something_shared(name):
            believed.append((not personal, people, name, ids))
        elif (agrees or personal) and people > FEW_VALUES:
            doubted.append(name)
    if each_their_own:  # By one person's id nobody repeats, so only another such can overrule it.
        believed = [found for found in believed if names_a_person_id(found[2])]
    if not believed:
        return Identity(np.arange(len(table.cells)), doubted=() if each_their_own else doubted)
    # A person's id by name comes first. Then, there are fewer people than loans or visits.
    *_, name, ids = min(believed, key=lambda found: found[:3])
    return Identity(_numbered(ids), name)


def _lasting(attributes: Sequence[tuple[Attribute, Array]]) -> list[Array]:
    """The groups by those attributes that do not change with time, or by all if each one does."""
    lasting = [
        codes
        for attribute, codes in attributes
        if not attribute.spec.bins and not {"age", "agep"} & {*name_words(attribute.columns[0])}
    ]
    return lasting or [codes for _, codes in attributes]


def _ids(column: Column, groups: Sequence[Array]) -> Array:
    """A code for each row's id, or -1 where it has none.

    A stand-in such as 0 or Unknown is no id if the rows that have it are plainly several people.
    """
    if column.is_numeric and not column.has_strays and pd.Index(column.known_numbers).is_unique:
        numbers = column.numbers()  # The usual case, which needs no work on text.
        return np.where(np.isnan(numbers), -1, np.arange(len(numbers)))
    distinct = column.distinct
    keys = (
        distinct.text.str.lower()
        .str.replace(r"^(\d+)\.0*$", r"\1", regex=True)
        .where(column.filled)
    )
    ids = pd.factorize(keys)[0][distinct.codes]
    # Ids that differ in letter case alone are one if their rows agree, and else two.
    if not keys.dropna().is_unique:
        first, second = same_key_pairs(ids)
        unlike = distinct.codes[first] != distinct.codes[second]
        agreements = [agreement(codes, first[unlike], second[unlike]) for codes in groups]
        if any(each < NAMED_AGREEMENT for each in agreements):
            ids = pd.factorize(distinct.text.where(column.filled))[0][distinct.codes]
    # Only words, and the digits of a stand-in, need a closer look.
    doubtful = np.asarray(distinct.text.str.match(rf"^(\D*|{PLACEHOLDER})$"), bool)
    for at in np.flatnonzero(column.filled & doubtful & (distinct.counts > 1)):
        key = keys.iloc[at]
        if key == "none" or means_unknown(key):
            ids[distinct.codes == at] = -1
        elif re.fullmatch(PLACEHOLDER, key):
            rows = distinct.codes == at
            if any(len(np.unique(codes[rows & (codes >= 0)])) > 1 for codes in groups):
                ids[rows] = -1
    return ids


def _numbered(ids: Array) -> Array:
    """People by their first row. A row with no id is a person of its own."""
    return pd.factorize(np.where(ids >= 0, ids, -1 - np.arange(len(ids))))[0].astype(np.int64)
