"""Segments, such as products or jobs, within which the groups are compared again."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.columns import Table
from fairstab_report.data.population import UNKNOWN, Grouping, Population
from fairstab_report.errors import AuditError, listing
from fairstab_report.result.data import SegmentInfo
from fairstab_report.result.findings import Finding, FindingKind

FEWER = "Choose a column with fewer values, or audit some at a time with data.where."


def read_segments(table: Table, config: Config) -> dict[str, Grouping]:
    segments = {}
    for name in dict.fromkeys(config.segments):
        found = table.column(name, "segments").categories()
        limits.require(len(found.keys), limits.SEGMENTS, f"segments in {name!r}", FEWER)
        names = tuple(f"{name}={value}" for value in found.names)
        segments[name] = Grouping(name, names, None, found.codes.astype(np.int32))
    return segments


def rows_by_segment(segments: Grouping, rows: Array) -> list[Array]:
    """For each segment, the positions among `rows` of those that are in it."""
    codes = segments.codes[rows]
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(len(segments.groups))))[1:]


def describe_segments(
    population: Population, files: Sequence[Array], least: int
) -> list[SegmentInfo]:
    """Those with enough people in one of the files, with the count of the first.

    The very name of any other may tell who is in it.
    """
    described = []
    for column, segments in population.segments.items():
        counts = np.array([population.head_counts(segments, rows) for rows in files])
        described += [
            SegmentInfo(name=segments.groups[at], column=column, people=int(counts[0, at]))
            for at in np.flatnonzero(counts.max(axis=0) >= least)
        ]
    return described


def _head_counts(
    population: Population, segments: Grouping, rows: Array, least: int
) -> Iterator[tuple[Grouping, dict[str, Array]]]:
    """Each attribute, and the people of its groups in each segment that has `least` people."""
    sizes = population.head_counts(segments, rows)
    parts = zip(segments.groups, sizes, rows_by_segment(segments, rows), strict=True)
    large = {name: rows[positions] for name, size, positions in parts if size >= least}
    for grouping in population.groupings.values():
        yield grouping, {name: population.head_counts(grouping, own) for name, own in large.items()}


def _can_compare(heads: Array, least: int) -> bool:
    return bool((heads >= least).sum() >= 2)


def check_segments(population: Population, rows: Array, least: int) -> None:
    """Refuse too many groups, and a column in none of whose segments an attribute has two."""
    groups = 0
    for column, segments in population.segments.items():
        for grouping, heads in _head_counts(population, segments, rows, least):
            groups += sum(int(np.count_nonzero(each)) for each in heads.values())
            limits.require(groups, limits.SEGMENT_GROUPS, "groups in all segments together", FEWER)
            if not any(_can_compare(each, least) for each in heads.values()):
                raise AuditError(
                    f"segments: no value of {column!r} has two groups of {grouping.attribute} with "
                    f"{least} people each, so there is nobody to compare. Choose a column that "
                    "cuts across the groups."
                )


def segment_findings(
    population: Population, rows: Array, apart: Array, least: int
) -> Iterator[Finding]:
    for column, segments in population.segments.items():
        for grouping, heads in _head_counts(population, segments, rows, least):
            attribute = grouping.attribute
            alone = [name for name, each in heads.items() if not _can_compare(each, least)]
            unmatched = [
                n
                for n, each in heads.items()
                if each[grouping.reference] < least and n not in alone
            ]
            if unmatched:
                text = (
                    f"In {listing(unmatched)}, the reference group of {attribute} has under "
                    f"{least} people, so the gaps to it are undefined there."
                )
                yield Finding.warning(FindingKind.SEGMENTS, text)
            if alone:
                text = (
                    f"In {listing(alone)} there is at most one group of {attribute} with {least} "
                    "people, so nobody is compared there. A gap that comes from who is placed "
                    "there shows only in the pooled figures."
                )
                yield Finding.warning(FindingKind.SEGMENTS, text)
        codes, sizes = segments.codes[rows], population.head_counts(segments, rows)
        if outside := population.count(rows[(codes == UNKNOWN) | (sizes[codes] < least)]):
            text = (
                f"{outside:,} people have no {column}, or one that fewer than {least} have. They "
                "are in no segment."
            )
            yield Finding.warning(FindingKind.SEGMENTS, text)
    if len(apart):
        text = (
            f"{population.count(apart):,} people are in the pooled figures and in no segment's, so "
            f"that no subtraction gives away a group of under {least} within a segment."
        )
        yield Finding.note(FindingKind.SEGMENTS, text)
