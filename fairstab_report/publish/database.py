"""Stores an audit and its metrics in a SQL database."""

import math
import re
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from fairstab_report.errors import AuditError
from fairstab_report.result.model import Result
from fairstab_report.result.storage import to_json
from fairstab_report.result.table import MetricRow, table_rows

if TYPE_CHECKING:
    from sqlalchemy import Engine, Table

BATCH = 10_000
MYSQL = ("mysql", "mariadb")


def store(result: Result, url: str) -> bool:
    """Add the audit in one transaction. Returns False if it was there already."""
    try:
        import sqlalchemy as sql
    except ImportError as error:
        raise AuditError(
            "The audit was not stored: a database needs the extra named database. Install it."
        ) from error

    runs, metrics = _tables()
    try:
        engine = sql.create_engine(with_driver(url), poolclass=sql.NullPool, hide_parameters=True)
    except (sql.exc.SQLAlchemyError, ImportError, ValueError, TypeError) as error:
        # In a URL that cannot be read, any part may be the password.
        cause = (
            f"its driver {error.name} is missing"
            if isinstance(error, ImportError)
            else "it cannot be read"
        )
        raise AuditError(
            f"The audit was not stored. Check the database URL, as {cause}. Write it like "
            "postgresql://USER:PASSWORD@HOST/NAME, then run `fairstab store`."
        ) from None
    try:
        runs.metadata.create_all(engine)
        _widen_results(engine)
        _add_segment(engine)
        try:
            with engine.begin() as connection:
                connection.execute(runs.insert(), _run_row(result))
                rows = (_metric_row(result.audit_id, row) for row in table_rows(result))
                while batch := list(islice(rows, BATCH)):
                    connection.execute(metrics.insert(), batch)
        except sql.exc.IntegrityError:  # The key settles it, even between two runs at once.
            with engine.connect() as connection:
                if connection.scalar(sql.select(runs.c.id).where(runs.c.id == result.audit_id)):
                    return False
            raise
    except (sql.exc.SQLAlchemyError, ImportError, ValueError, TypeError) as error:
        cause = _without_url(getattr(error, "orig", None) or error, url)
        raise AuditError(
            f"The audit was not stored: {cause}. Check the database URL, then run `fairstab store`."
        ) from None
    return True


def with_driver(url: str) -> str:
    """Name psycopg where a PostgreSQL URL names no driver. SQLAlchemy 2.0 would want psycopg2."""
    return re.sub("^postgresql://", "postgresql+psycopg://", url)


def _widen_results(engine: "Engine") -> None:
    """MySQL's TEXT, which format version 1 made the column, holds only 64 KB."""
    import sqlalchemy as sql

    if engine.dialect.name in MYSQL:
        types = {c["name"]: c["type"] for c in sql.inspect(engine).get_columns("fairstab_runs")}
        if type(types["results"]).__name__ != "LONGTEXT":
            with engine.begin() as connection:
                connection.exec_driver_sql(
                    "ALTER TABLE fairstab_runs MODIFY results LONGTEXT CHARACTER SET utf8mb4"
                )


def _add_segment(engine: "Engine") -> None:
    """Format version 1 made the table without it. The rows that it has get null there."""
    import sqlalchemy as sql

    if all(c["name"] != "segment" for c in sql.inspect(engine).get_columns("fairstab_metrics")):
        with engine.begin() as connection:
            connection.exec_driver_sql("ALTER TABLE fairstab_metrics ADD segment TEXT")


def _tables() -> tuple["Table", "Table"]:
    import sqlalchemy as sql
    from sqlalchemy.dialects.mysql import LONGTEXT

    schema = sql.MetaData()
    unicode: dict[str, Any] = {f"{dialect}_charset": "utf8mb4" for dialect in MYSQL}
    runs = sql.Table(
        "fairstab_runs",
        schema,
        sql.Column("id", sql.String(64), primary_key=True),
        sql.Column("format_version", sql.Integer, nullable=False),
        *(
            sql.Column(name, sql.Text)
            for name in ("created", "title", "recommended", "data_sha256", "config_sha256")
        ),
        sql.Column("results", sql.Text().with_variant(LONGTEXT(), *MYSQL)),
        **unicode,
    )
    types = {
        "level": sql.Double,
        "value": sql.Double,
        "low": sql.Double,
        "high": sql.Double,
        "n": sql.Integer,
    }
    metrics = sql.Table(
        "fairstab_metrics",
        schema,
        sql.Column("run_id", sql.ForeignKey(runs.c.id), nullable=False, index=True),
        *(sql.Column(name, types.get(name, sql.Text)) for name in MetricRow._fields),
        **unicode,
    )
    return runs, metrics


def _run_row(result: Result) -> dict[str, object]:
    return {
        "id": result.audit_id,
        "format_version": result.format_version,
        "created": result.provenance.created,
        "title": result.title,
        "recommended": result.recommended.name if result.recommended else None,
        "data_sha256": result.data.sha256,
        "config_sha256": result.provenance.config_sha256,
        "results": to_json(result).decode(),
    }


def _metric_row(run_id: str, row: MetricRow) -> dict[str, object]:
    open_ends = {
        name: None
        for name, end in (("low", row.low), ("high", row.high))
        if end and math.isinf(end)
    }
    return {"run_id": run_id, **row._asdict(), **open_ends}


def _without_url(error: BaseException, url: str) -> str:
    """A stray @ or / makes a password pass for a host or a name, so all its words are hidden."""
    rest = url.partition("://")[2].casefold()
    words = {*re.findall(r"\w+", rest), *re.findall(r"\w+", unquote(rest))}
    hidden = re.sub(
        r"\w+", lambda word: "***" if word[0].casefold() in words else word[0], str(error)
    )
    return f"{type(error).__name__}: {' '.join(hidden.split())[:400].rstrip('.')}"
