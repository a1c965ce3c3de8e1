"""The Jinja environment that every page is rendered in."""

import base64
import hashlib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from fairstab_report.errors import AuditError, describe, suggest
from fairstab_report.report import svg, wording

# The outer page holds the security policy, the digest and the results, so it cannot be replaced.
SHELL = "page.html"


def asset(name: str) -> str:
    return (resources.files("fairstab_report") / "templates" / name).read_text(encoding="utf-8")


def security_policy(scripts: Iterable[bytes] = ()) -> Markup:
    hashes = " ".join(
        f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'"
        for script in scripts
    )
    sources = hashes or "'none'"
    return Markup(
        f"default-src 'none'; script-src {sources}; style-src 'unsafe-inline'; img-src data: "
        "blob:; base-uri 'none'; form-action 'none'"
    )


def environment(overrides: Path | None = None) -> jinja2.Environment:
    """Templates in `overrides` replace built-in ones of the same name, and run in a sandbox."""
    built_in = jinja2.PackageLoader("fairstab_report")
    loaders = (
        [jinja2.DictLoader(_read_overrides(overrides, built_in)), built_in]
        if overrides
        else [built_in]
    )
    made = (SandboxedEnvironment if overrides else jinja2.Environment)(
        loader=jinja2.ChoiceLoader([*loaders, jinja2.PrefixLoader({"default": built_in})]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    made.filters |= {"count": wording.count, "percent": wording.percent, "short": wording.short}
    made.globals |= {
        "draw": lambda chart: (svg.Drawing(chart), None),
        "symbol_path": svg.symbol_path,
        "policy": security_policy(),
    }
    return made


def _read_overrides(folder: Path, built_in: jinja2.BaseLoader) -> dict[str, str]:
    if not folder.is_dir():
        raise AuditError(
            f"The templates folder {folder} does not exist. Create it, or correct report.templates."
        )
    names = [
        name for name in built_in.list_templates() if name != SHELL and not name.endswith(".js")
    ]
    overrides = {}
    for path in (path for path in folder.rglob("*") if path.suffix in (".html", ".css")):
        name = path.relative_to(folder).as_posix()
        if name not in names:
            raise AuditError(
                f"{name} in {folder.name} replaces no template that can be replaced. "
                f"{suggest(name, names)}"
            )
        try:
            overrides[name] = path.read_text(encoding="utf-8-sig")
            jinja2.Environment().parse(overrides[name])
        except (jinja2.TemplateSyntaxError, OSError, UnicodeError) as error:
            raise AuditError(
                f"The template {name} cannot be read: {describe(error)}. Correct it."
            ) from error
    return overrides
