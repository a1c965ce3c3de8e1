"""The Jinja environment that every page is rendered in."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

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


def is_customised(report: bytes) -> bool:
    return b'<meta name="fairstab-templates"' in report


def environment(overrides: Path | None = None) -> jinja2.Environment:
    """Templates in `overrides` replace built-in ones of the same name, and run in a sandbox."""
    built_in = jinja2.PackageLoader("fairstab_report")
    own = _read_overrides(overrides, built_in) if overrides else {}
    loaders = [jinja2.DictLoader(own), built_in, jinja2.PrefixLoader({"default": built_in})]
    made = (SandboxedEnvironment if overrides else jinja2.Environment)(
        loader=jinja2.ChoiceLoader(loaders),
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
        "customised": bool(own),
    }
    return made


def plain(value: object) -> object:
    """The same names and values, with none of pydantic's methods, some of which run code."""
    if isinstance(value, BaseModel):
        kind = type(value)
        names = [*kind.model_fields, *(n for n, v in vars(kind).items() if isinstance(v, property))]
        return SimpleNamespace(**{name: plain(getattr(value, name)) for name in names})
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if type(value) is list or type(value) is tuple:
        return type(value)(map(plain, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: plain(getattr(value, f.name)) for f in fields(value)})
    return value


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
