"""The columns that an adjusted gap holds equal."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy import sparse

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.associations import PROXY_ASSOCIATION, ranks
from fairstab_report.data.columns import Table
from fairstab_report.data.contents import unusable
from fairstab_report.data.features import STRAY_FIX
from fairstab_report.data.population import Controls
from fairstab_report.data.suspects import LEAST_PAIRS, Examiner
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError
from fairstab_report.result.data import ControlInfo
from fairstab_report.result.findings import Finding, FindingKind

SAME_COLUMN = 0.9999


def read_controls(
    table: Table, config: Config, examiner: Examiner, rows: Array
) -> tuple[Controls, list[ControlInfo]]:
    """Numbers enter as they are, and categories with a column each. No blank is filled in."""
    blocks, described, known = [], [], np.ones(len(table.cells), bool)
    amounts = {
        model: table.column(entry.amount).numbers()
        for model, entry in config.models.items()
        if entry.amount
    }
    for name in dict.fromkeys(table.resolve(each, "controls") for each in config.controls):
        column = table.column(name)
        listed = name_key(name) in map(name_key, config.data.categorical)
        ordered = column.is_numeric and not listed
        if not (ordered or listed) and (held := unusable(column)):
            raise AuditError(
                f"controls: {name!r} holds {held}. Give a number, such as years since a date, or "
                "list it under data.categorical."
            )
        if ordered:
            values = column.numbers(STRAY_FIX)
            filled, codes = ~np.isnan(values), ranks(values[examiner.rows])
            rescaled = [m for m, own in amounts.items() if _same_but_for_scale(values, own)]
            block = sparse.csr_array(np.nan_to_num(values - np.nanmean(values))[:, None])
        else:
            found, rescaled = column.categories(), []
            filled, codes = found.codes >= 0, found.codes[examiner.rows]
            places = (np.flatnonzero(filled), found.codes[filled])
            block = sparse.csr_array(
                (np.ones(filled.sum()), places), (len(filled), len(found.keys))
            )
        _refuse_output(name, config, rescaled)
        _refuse_attribute(name, config, examiner.copied_attribute(codes, ordered=ordered))
        strengths = examiner.associations(codes, ordered=ordered).items()
        described.append(
            ControlInfo(
                name=name,
                categories=None if ordered else block.shape[1],
                missing=int((~filled[rows]).sum()),
                proxy_for={key: round(v, 4) for key, v in strengths if v >= PROXY_ASSOCIATION},
            )
        )
        blocks.append(block)
        known &= filled
        if not known[rows].any():
            raise AuditError(f"controls: with {name!r}, no row has a value for each. Remove it.")
    width = sum(block.shape[1] for block in blocks)
    fix = "Remove ids and other columns with many categories."
    limits.require(width, limits.CONTROL_COLUMNS, "numbers and categories among the controls", fix)
    return Controls(sparse.hstack(blocks, format="csr"), known), described


def _refuse_attribute(name: str, config: Config, copied: str | None) -> None:
    for attribute, group in config.groups.items():
        if copied == attribute or name_key(name) in map(name_key, group.read_from(attribute)):
            raise AuditError(
                f"controls: {name!r} is the attribute {attribute}, or a copy of it. Holding it "
                "equal would explain any gap away. Remove it."
            )


def _refuse_output(name: str, config: Config, rescaled: Collection[str]) -> None:
    """`rescaled` has the models whose amounts the control repeats on some scale."""
    for model, entry in config.models.items():
        outputs = (name_key(each) for each in (entry.decision, entry.amount) if each)
        if model in rescaled or name_key(name) in outputs:
            raise AuditError(
                f"controls: {name!r} is the output of {model} itself, or the same on another "
                "scale. Remove it."
            )


def _same_but_for_scale(values: Array, amounts: Array) -> bool:
    both = ~np.isnan(values + amounts)
    varies = both.sum() > LEAST_PAIRS and np.ptp(values[both]) and np.ptp(amounts[both])
    return bool(varies and abs(np.corrcoef(values[both], amounts[both])[0, 1]) > SAME_COLUMN)


def control_findings(controls: Sequence[ControlInfo]) -> Iterator[Finding]:
    for control in controls:
        for attribute, strength in control.proxy_for.items():
            text = (
                f"The control {control.name!r} is itself a strong proxy for {attribute}, with an "
                f"association of {strength:.2f} from 0 to 1. Holding it equal may explain away a "
                "gap that it carries."
            )
            yield Finding.warning(FindingKind.CONTROLS, text)
    if blanks := [f"{each.name!r} for {each.missing:,}" for each in controls if each.missing]:
        text = (
            f"Rows that lack a control are left out of the adjusted gap, and not of the raw one: "
            f"{', '.join(blanks)}."
        )
        yield Finding.warning(FindingKind.CONTROLS, text)
