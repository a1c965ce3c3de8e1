"""One HTML audit of candidate models: accuracy, error parity, stability and its parity."""

from importlib import import_module
from typing import TYPE_CHECKING

from fairstab_report.errors import AuditError

if TYPE_CHECKING:
    from fairstab_report.api import Audit, audit, load
    from fairstab_report.catalog.declarations import Metric, Parity
    from fairstab_report.catalog.metrics import register_metric, register_parity
    from fairstab_report.catalog.rows import Rows

__all__ = [
    "Audit",
    "AuditError",
    "Metric",
    "Parity",
    "Rows",
    "audit",
    "load",
    "register_metric",
    "register_parity",
]


def __getattr__(name: str) -> object:
    """Import on first use, so that `fairstab --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"Rows": "catalog.rows", **dict.fromkeys(["Audit", "audit", "load"], "api")}
    return getattr(import_module(f"{__name__}.{homes.get(name, 'catalog.metrics')}"), name)
