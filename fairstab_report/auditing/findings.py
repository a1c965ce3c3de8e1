"""Findings about the fits and the protocol."""

from collections.abc import Iterator, Sequence

from fairstab_report.auditing.evaluation import Evaluated
from fairstab_report.config.schema import Config
from fairstab_report.errors import listing
from fairstab_report.records import Finding


def fit_findings(evaluated: Sequence[Evaluated]) -> Iterator[Finding]:
    for each in evaluated:
        if each.record.error:
            text = (
                f"{each.record.name} could not be trained, and is not ranked: {each.record.error}"
            )
            yield Finding(kind="failure", level="warning", text=text, candidates=[each.record.name])
    if names := [each.record.name for each in evaluated if each.record.constant]:
        text = (
            f"Everyone gets the same decision from {listing(names)}. That looks even and stable, "
            "and is never recommended."
        )
        yield Finding(kind="constant", level="warning", text=text, candidates=names)
    if names := [each.record.name for each in evaluated if each.one_class]:
        text = (
            f"Some bootstrap draws for {listing(names)} held one label only. Those members give "
            "that label to everyone."
        )
        yield Finding(kind="one_class", level="note", text=text, candidates=names)
    if names := [each.record.name for each in evaluated if each.unconverged]:
        text = (
            f"Some fits of {listing(names)} stopped before converging. A higher max_iter may "
            "change their figures."
        )
        yield Finding(kind="convergence", level="note", text=text, candidates=names)


def protocol_findings(config: Config) -> Iterator[Finding]:
    if any(intervention.refit_on_test for intervention in config.interventions):
        text = (
            "refit_on_test is on: the repair was fitted again on each test set, as in the paper. "
            "A model that decides one case at a time cannot do that."
        )
        yield Finding(kind="protocol", level="warning", text=text)
    if config.evaluation.tune == "once" and any(model.search for model in config.models.values()):
        text = (
            "tune: once is on: tuning saw the first split's training rows, some of which other "
            "splits test on."
        )
        yield Finding(kind="protocol", level="warning", text=text)
