"""Findings about the fits and the protocol."""

from collections.abc import Iterator, Sequence

from fairstab_report.config.schema import Config
from fairstab_report.errors import listing
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.report.decisions import share_words
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.findings import Finding, FindingKind
from fairstab_report.result.rules import RuleKind


def fit_findings(measured: Sequence[Measurements], config: Config) -> Iterator[Finding]:
    for each in measured:
        if each.record.error:
            text = f"{each.name} could not be trained, and is not ranked: {each.record.error}"
            yield Finding.warning(FindingKind.FAILURE, text, [each.name])
    if names := [each.name for each in measured if each.record.constant]:
        what = "amount" if config.data.amounts else "decision"
        text = (
            f"Everyone gets the same {what} from {listing(names)}. That looks even and stable, "
            "and is never recommended."
        )
        yield Finding.warning(FindingKind.CONSTANT, text, names)
    yield from _share_findings([each.record for each in measured], config.data.weight)
    if names := [each.name for each in measured if each.one_class]:
        text = (
            f"Some bootstrap draws for {listing(names)} held one label only. Those members give "
            "that label to everyone."
        )
        yield Finding.note(FindingKind.ONE_CLASS, text, names)
    if names := [each.name for each in measured if each.unconverged]:
        text = (
            f"Some fits of {listing(names)} stopped before converging. A higher max_iter may "
            "change their figures."
        )
        yield Finding.note(FindingKind.CONVERGENCE, text, names)


def _share_findings(records: Sequence[CandidateRecord], weight: str | None) -> Iterator[Finding]:
    for record in records:
        if (rule := record.rule) and rule.missed:
            aim = f"where {rule.model} calls" if rule.model else "where its threshold asks for"
            why = (
                "it cannot be given a cut-off here"
                if rule.kind in (RuleKind.OWN, RuleKind.RANDOM)
                else "many have equal scores, and so get equal decisions"
            )
            text = (
                f"{record.name} calls {share_words(rule, weight)} positive, {aim} "
                f"{rule.wanted:.1%}: {why}. Its figures are those of another share, and do not "
                "compare like for like."
            )
            yield Finding.warning(FindingKind.SHARE, text, [record.name])


def protocol_findings(config: Config) -> Iterator[Finding]:
    if any(intervention.refit_on_test for intervention in config.interventions):
        text = (
            "refit_on_test is on: the repair was fitted again on each test set, as in the paper. "
            "A model that decides one case at a time cannot do that."
        )
        yield Finding.warning(FindingKind.PROTOCOL, text)
    if config.evaluation.tune == "once" and any(model.search for model in config.models.values()):
        text = (
            "tune: once is on: tuning saw the first split's training rows, some of which other "
            "splits test on."
        )
        yield Finding.warning(FindingKind.PROTOCOL, text)
