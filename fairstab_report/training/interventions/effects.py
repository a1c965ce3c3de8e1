"""What the repair did to each column, on the first split's training rows."""

from collections.abc import Sequence

import numpy as np

from fairstab_report.catalog.models import REPAIR
from fairstab_report.catalog.rows import Array
from fairstab_report.data.splits import Split
from fairstab_report.errors import listing
from fairstab_report.result.candidates import RepairEffect
from fairstab_report.result.findings import Finding, FindingKind
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.learners import dense
from fairstab_report.training.matrices import Inputs

WIDENED_BY = 0.05


def repair_effects(
    candidates: Sequence[Candidate], inputs: Inputs, split: Split
) -> tuple[list[RepairEffect], list[Finding]]:
    # The repair treats each column on its own, so the candidate with the most tells of them all.
    widest_last = sorted(candidates, key=lambda candidate: -len(candidate.dropped))
    repaired = {
        (c.attribute or "", c.level): c for c in widest_last if c.intervention_type == REPAIR
    }
    names = [feature.name for feature in inputs.features.columns]
    is_number = np.array([feature.keys is None for feature in inputs.features.columns])
    effects, erased = [], dict.fromkeys((attribute for attribute, _ in repaired), 0)
    for (attribute, level), candidate in sorted(repaired.items()):
        inputs.keep_only([candidate])
        encoder, before, _ = inputs.encoded(split, candidate.dropped)
        assert encoder
        sample, numeric = inputs.get(candidate, split).matrices.train, is_number[encoder.source]
        gaps = [
            _gaps(dense(matrix[:, numeric]), sample.groups) for matrix in (before, sample.matrix)
        ]
        effects += [
            RepairEffect(
                attribute=attribute,
                level=level,
                column=names[source],
                before=round(old, 6),
                after=round(new, 6),
            )
            for source, old, new in zip(encoder.source[numeric], *gaps, strict=True)
        ]
        one_hot = sample.matrix[np.flatnonzero(sample.groups >= 0)][:, ~numeric]
        erased[attribute] = max(erased[attribute], int((one_hot.sum(axis=0) == 0).sum()))
    findings = []
    for attribute, count in erased.items():
        widened = sorted(
            {
                e.column
                for e in effects
                if e.attribute == attribute and e.after > e.before + WIDENED_BY
            }
        )
        if widened:
            text = (
                f"The repair by {attribute} widened the gap between groups in {listing(widened)}."
            )
            findings.append(Finding.note(FindingKind.REPAIR, text))
        if count:
            text = (
                f"Above level 0.5 the repair by {attribute} erases, for everyone, the categories "
                f"that a group lacks: {count:,} here."
            )
            findings.append(Finding.note(FindingKind.REPAIR, text))
    return effects, findings


def _gaps(matrix: Array, groups: Array) -> list[float]:
    """The columns are standardised, so a gap between means is in standard deviations."""
    means = [matrix[groups == group].mean(axis=0) for group in np.unique(groups[groups >= 0])]
    return list(map(float, np.ptp(means, axis=0) if means else np.zeros(matrix.shape[1])))
