"""The Python interface. The command line is a thin layer over it."""

import html
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairstab_report.errors import AuditError
from fairstab_report.files import write_files
from fairstab_report.report.render import render_report
from fairstab_report.report.verdict import make_verdict
from fairstab_report.result.model import Recommended, Result
from fairstab_report.result.storage import load_result, to_json
from fairstab_report.result.table import Row, table_rows, to_csv

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline

    from fairstab_report.auditing.setup import Setup
    from fairstab_report.training.trainer import Tally

Location = str | os.PathLike[str]
OUTPUT_FILES = ("report.html", "results.json", "metrics.csv")


@dataclass(frozen=True, repr=False)
class Audit:
    """A finished audit. `result` is the content of results.json."""

    result: Result
    _setup: "Setup | None" = None

    @property
    def recommended(self) -> Recommended | None:
        """The recommended candidate, or None if none qualifies."""
        return self.result.recommended

    @property
    def verdict(self) -> str:
        """The verdict, as the report's first screen gives it."""
        verdict = make_verdict(self.result)
        return "\n".join([verdict.headline, *verdict.sentences])

    @cached_property
    def metrics(self) -> "pd.DataFrame":
        """Every figure, with the columns of metrics.csv."""
        import pandas as pd

        return pd.DataFrame(table_rows(self.result), columns=Row._fields).astype(
            {"value": float, "low": float, "high": float}
        )

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """One row per ranked candidate, best first, with its status on each criterion."""
        import pandas as pd

        return pd.DataFrame(
            standing.model_dump(exclude={"assessments", "confirmations", "moved"})
            | self.result.candidate(standing.candidate).model_dump(
                include={"model", "intervention", "level", "members"}
            )
            | {assessment.criterion: assessment.status for assessment in standing.assessments}
            for standing in self.result.selection.ranking
        )

    def to_html(
        self, path: Location, *, static: bool = False, templates: Location | None = None
    ) -> Path:
        """Write the report.

        `static` leaves scripts out; `templates` is a folder of replacements.
        """
        write_files({Path(path): self._render(static, templates)})
        return Path(path)

    def save(self, folder: Location, *, static: bool = False) -> Path:
        """Write report.html, results.json and metrics.csv. Returns the report's path."""
        contents = (self._render(static), to_json(self.result), to_csv(self.result))
        write_files(
            {
                Path(folder, name): content
                for name, content in zip(OUTPUT_FILES, contents, strict=True)
            }
        )
        return Path(folder, OUTPUT_FILES[0])

    def pipeline(self, candidate: str | None = None, *, split: int | None = None) -> "Pipeline":
        """A candidate, by default the recommended one, as a fitted pipeline that takes raw rows.

        It is fitted on every row outside the holdout. With `split`, a seed, it is the very
        fit that was audited on that split.
        """
        from fairstab_report.data.splits import Split, whole_split
        from fairstab_report.training.deployment import fit_pipeline

        setup = self._setup
        if setup is None:
            raise AuditError(
                "A stored audit holds no data to fit on. Call audit() again; the cache makes it "
                "quick."
            )
        if candidate is None and self.recommended is None:
            raise AuditError(
                "No candidate qualifies, so there is no default. Name the one that you want."
            )
        record = self.result.candidate(
            candidate or (self.recommended.name if self.recommended else "")
        )
        chosen = next((each for each in setup.trained if each.name == record.name), None)
        if chosen is None or record.error:
            raise AuditError(
                f"{record.name!r} was not trained in this audit. Name a candidate that was."
            )
        splits: dict[int | None, Split] = {each.seed: each for each in setup.splits}
        splits[None] = whole_split(setup.splits[0])
        if split not in splits:
            raise AuditError(
                f"No split has the seed {split}. Choose from {self.result.method.seeds}."
            )
        tuning = setup.splits[0] if setup.config.evaluation.tune == "once" else splits[split]
        return fit_pipeline(
            chosen, setup.dataset, setup.config, splits[split], tuning, record.members
        )

    def _render(self, static: bool, templates: Location | None = None) -> bytes:
        folder = Path(templates) if templates else self._setup.templates if self._setup else None
        return render_report(self.result, static=static, templates=folder)

    def _repr_html_(self) -> str:
        page = html.escape(self._render(static=True).decode())
        style = "width:100%;height:720px;border:0"
        return f'<iframe title="Audit report" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return f"<Audit {self.result.title!r}: {make_verdict(self.result).headline}>"


def audit(
    config: Location | Mapping[str, Any],
    data: "pd.DataFrame | Location | None" = None,
    models: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    cache_dir: Location | None = None,
    scheduler: str | None = None,
    progress: "Callable[[Tally], None] | None" = None,
) -> Audit:
    """Train, measure and rank the candidates.

    Args:
        config: the path of a YAML config, or the same content as a mapping.
        data: a DataFrame or a file that replaces the config's data source.
        models: scikit-learn-compatible classifiers by name, beside the config's. They are copied,
            never fitted in place. A config entry of the same name may give one its `search`.
        jobs: how many cores to use. By default, all.
        cache: whether to keep scores on disk and reuse them.
        cache_dir: where. By default, the user's cache folder.
        scheduler: the address of a Dask scheduler to train on.
        progress: called as fits finish, with counts of those `planned`, `fitted` and `cached`.

    Raises:
        AuditError: the config or the data has a problem. The message names the cause and the fix.
    """
    import pandas as pd

    from fairstab_report.auditing.run import Resources, run_audit
    from fairstab_report.auditing.setup import prepare

    if not isinstance(data, pd.DataFrame | str | os.PathLike | None):
        raise AuditError(
            f"data is a {type(data).__name__}. Give a pandas DataFrame or a file's path."
        )
    if not isinstance(models, Mapping | None):
        raise AuditError("models must map names to estimators, like {'svm': SVC()}.")
    setup = prepare(_path(config), _path(data), models)
    resources = Resources(jobs, cache, _path(cache_dir), scheduler)
    return Audit(
        run_audit(setup, replace(resources, progress=progress) if progress else resources), setup
    )


def load(path: Location) -> Audit:
    """Open a results.json or a report.html."""
    return Audit(load_result(Path(path)))


def _path(given: Any) -> Any:
    return Path(given) if isinstance(given, str | os.PathLike) else given
