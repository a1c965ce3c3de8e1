"""The Python interface. The command line is a thin layer over it."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fairstab_report.errors import AuditError
from fairstab_report.files import keep_inputs, write_files
from fairstab_report.publish.replacing import PAGE, keep_other_audits, keep_other_kinds
from fairstab_report.report.page import is_customised
from fairstab_report.report.render import render_report
from fairstab_report.report.verdict import headline, make_verdict
from fairstab_report.result.model import Recommended, Result
from fairstab_report.result.storage import (
    DIGEST,
    is_audit_file,
    parse_result,
    read_audit_file,
    result_file,
    to_json,
)
from fairstab_report.result.table import MetricRow, table_rows, to_csv

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.base import BaseEstimator
    from sklearn.pipeline import Pipeline

    from fairstab_report.pipeline.run import Progress, Resources, Unpublished
    from fairstab_report.pipeline.setup import Setup

Location = str | os.PathLike[str]
OUTPUT_FILES = ("report.html", "results.json", "metrics.csv")
OWN_TEMPLATES = (
    "The report was made with its own templates, which it does not hold. Give their folder as the "
    "templates, or an empty folder for the built-in ones."
)


@dataclass(frozen=True, repr=False)
class Audit:
    """A finished audit. `result` is the content of results.json."""

    result: Result
    _plan: "Plan | None" = None
    _loaded_from: Path | None = None
    _unpublished: "Unpublished | None" = None
    # Whether it was loaded from a report, or the result of one, with templates of its own.
    _customised: bool = False

    @property
    def recommended(self) -> Recommended | None:
        """The first candidate, if its estimates meet every criterion. See its `settled`."""
        return self.result.recommended

    @property
    def verdict(self) -> str:
        """The verdict, as the report's first screen gives it."""
        return str(make_verdict(self.result))

    @property
    def errors(self) -> Mapping[str, str]:
        """Why each candidate that could not be trained failed. No file has the whole message."""
        stored = {each.name: each.error for each in self.result.candidates if each.error}
        return self._unpublished.errors if self._unpublished else stored

    @cached_property
    def metrics(self) -> "pd.DataFrame":
        """Every figure, with the columns of metrics.csv."""
        import pandas as pd

        return pd.DataFrame(table_rows(self.result), columns=MetricRow._fields).astype(
            {"value": float, "low": float, "high": float}
        )

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """One row per ranked candidate, best first, with its status on each criterion."""
        import pandas as pd

        return pd.DataFrame(
            standing.model_dump(mode="json", exclude={"assessments", "confirmations", "moved"})
            | self.result.candidate(standing.candidate).model_dump(
                include={"model", "intervention", "level", "members"}
            )
            | {assessment.criterion: assessment.status.value for assessment in standing.assessments}
            for standing in self.result.selection.ranking
        )

    def to_html(
        self, path: Location, *, static: bool = False, templates: Location | None = None
    ) -> Path:
        """Write the report.

        `static` leaves scripts out; `templates` is a folder of replacements.
        """
        inputs = self._plan.setup.inputs if self._plan else [self._loaded_from]
        keep_inputs([*inputs, *(Path(templates).rglob("*") if templates else ())], [Path(path)])
        self._check_replacing(Path(path), templates)
        page = render_report(self.result, static=static, templates=self._templates(templates))
        write_files({Path(path): page})
        return Path(path)

    def save(
        self, folder: Location, *, static: bool = False, templates: Location | None = None
    ) -> Path:
        """Write report.html, results.json and metrics.csv. Returns the report's path."""
        report, results, metrics = (Path(folder, name) for name in OUTPUT_FILES)
        if self._plan:
            self._plan.check_output(folder)
        else:  # A loaded result loses nothing by being saved over itself.
            keep_inputs([self._loaded_from], [report, metrics])
        page = render_report(self.result, static=static, templates=self._templates(templates))
        write_files({report: page, results: to_json(self.result), metrics: to_csv(self.result)})
        return report

    def pipeline(self, candidate: str | None = None, *, split: int | None = None) -> "Pipeline":
        """A candidate, by default the recommended one, as a fitted pipeline that takes raw rows.

        It is fitted on every row outside the holdout. With `split`, a seed, it is the very
        fit that was audited on that split. A share or a best cut-off becomes one fixed cut-off.
        """
        from fairstab_report.training.deployment import Deployer

        if self._plan is None or self._unpublished is None:
            raise AuditError(
                "A stored audit holds no data to fit on. Call audit() again; the cache makes it "
                "quick."
            )
        setup = self._plan.setup
        if candidate is None and self.recommended is None:
            raise AuditError(
                "No candidate is recommended, so there is no default. Name the one that you want."
            )
        record = self.result.candidate(
            candidate or (self.recommended.name if self.recommended else "")
        )
        trained = self._unpublished.candidates
        chosen = next((each for each in trained if each.name == record.name), None)
        if chosen is None or record.error:
            raise AuditError(
                f"{record.name!r} was not trained in this audit. Name a candidate that was."
            )
        seeds = self.result.method.seeds
        if split is not None and split not in seeds:
            raise AuditError(f"No split has the seed {split}. Choose from {seeds}.")
        cut_offs = self._unpublished.cut_offs[record.name]
        deployer = Deployer(
            chosen, setup.dataset, setup.config, setup.splits, cut_offs, record.members
        )
        return deployer.whole() if split is None else deployer.audited(seeds.index(split))

    def _check_replacing(self, path: Path, templates: Location | None) -> None:
        old = read_audit_file(path) if is_audit_file(path) else b""
        if is_customised(old) and not (self._plan or templates):
            raise AuditError(OWN_TEMPLATES)
        if old and not DIGEST.search(old):
            raise AuditError(f"{path} is a file of an audit, and no report. Choose another place.")
        keep_other_kinds(path, PAGE)
        keep_other_audits(path, self.result.audit_id, stored=self._plan is None)

    def _templates(self, given: Location | None) -> Path | None:
        if self._customised and not given:
            raise AuditError(OWN_TEMPLATES)
        configured = self._plan.setup.templates if self._plan else None
        return Path(given) if given else configured

    def _repr_html_(self) -> str:
        templates = self._plan.setup.templates if self._plan else None
        page = html.escape(render_report(self.result, static=True, templates=templates).decode())
        style = "width:100%;height:720px;border:0"
        return f'<iframe title="Audit report" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return f"<Audit {self.result.title!r}: {headline(self.result)}>"


@dataclass(frozen=True)
class Plan:
    """An audit whose config and data are read and checked, and that is ready to run."""

    setup: "Setup"
    resources: "Resources"

    def check_output(self, folder: Location) -> None:
        """Raise what `Audit.save` would, so that a caller can learn of it before training."""
        from fairstab_report.training.running.cache import Cache

        place, resources = Path(folder).resolve(), self.resources
        existing = next(path for path in (place, *place.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise AuditError(
                f"Cannot write into {folder}: {existing} is not a folder that you can write to. "
                "Choose another place."
            )
        keep_inputs(self.setup.inputs, [Path(folder, name) for name in OUTPUT_FILES])
        cached = self.setup.config.trains and resources.cache
        if cached and Cache(resources.cache_dir).folder.resolve().is_relative_to(place):
            raise AuditError(
                f"The cache holds each person's scores, and would be published with {folder}. "
                "Give the output a folder of its own, or move the cache or turn it off."
            )

    def run(self, progress: "Progress | None" = None) -> Audit:
        from fairstab_report.pipeline.run import run_audit

        result, unpublished = run_audit(
            self.setup, self.resources, progress or (lambda tally: None)
        )
        return Audit(result, self, _unpublished=unpublished)


def plan(
    config: Location | Mapping[str, object],
    data: "pd.DataFrame | Location | None" = None,
    models: "Mapping[str, BaseEstimator] | None" = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    cache_dir: Location | None = None,
    scheduler: str | None = None,
) -> Plan:
    """The first half of `audit`, which explains the arguments. It trains nothing."""
    import pandas as pd

    from fairstab_report.pipeline.run import Resources
    from fairstab_report.pipeline.setup import prepare

    if not isinstance(data, pd.DataFrame | str | os.PathLike | None):
        raise AuditError(
            f"data is a {type(data).__name__}. Give a pandas DataFrame or a file's path."
        )
    if not isinstance(models, Mapping | None):
        raise AuditError("models must map names to estimators, like {'svm': SVC()}.")
    setup = prepare(
        Path(config) if isinstance(config, str | os.PathLike) else config,
        Path(data) if isinstance(data, str | os.PathLike) else data,
        models,
    )
    folder = Path(cache_dir).absolute() if cache_dir else None
    return Plan(setup, Resources(jobs, cache, folder, scheduler))


def audit(
    config: Location | Mapping[str, object],
    data: "pd.DataFrame | Location | None" = None,
    models: "Mapping[str, BaseEstimator] | None" = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    cache_dir: Location | None = None,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Audit:
    """Train, measure and rank the candidates.

    Args:
        config: the path of a YAML config, or the same content as a mapping.
        data: a DataFrame or a file that replaces the config's data source.
        models: scikit-learn-compatible classifiers by name, beside the config's. They are copied,
            never fitted in place. A config entry of the same name may give one its `search`, and
            must give one that is fitted already its `fitted`, unless it is a FrozenEstimator.
        jobs: how many cores to use. By default, all.
        cache: whether to keep scores on disk and reuse them.
        cache_dir: where. By default, the user's cache folder.
        scheduler: the address of a Dask scheduler to train on.
        progress: called as fits finish, with counts of those `planned`, `fitted` and `cached`.

    Raises:
        AuditError: the config or the data has a problem. The message names the cause and the fix.
    """
    return plan(
        config, data, models, jobs=jobs, cache=cache, cache_dir=cache_dir, scheduler=scheduler
    ).run(progress)


def load(path: Location) -> Audit:
    """Open a results.json or a report.html."""
    source = result_file(Path(path))
    content = read_audit_file(source)
    result = parse_result(content, source.name)
    report = result.provenance.config.get("report")
    configured = isinstance(report, dict) and bool(report.get("templates"))
    customised = configured or is_customised(content)
    return Audit(result, _loaded_from=source.absolute(), _customised=customised)
