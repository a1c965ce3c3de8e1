"""The largest inputs that an audit accepts. docs/data.md lists them for users."""

from fairstab_report.errors import AuditError

CONFIG_BYTES = 256 * 1024
CONFIG_DEPTH = 20
CONFIG_VALUES = 50_000
DATA_BYTES = 2 * 1024**3
RESULT_BYTES = 1024**3
LOGO_BYTES = 200 * 1024
ROWS = 10_000_000
COLUMNS = 5_000
ENCODED_COLUMNS = 20_000
SPARSE_CELLS = 2_000_000
ATTRIBUTES = 50
GROUPS = 200
SEGMENTS = 200
SEGMENT_GROUPS = 2_000
CONTROL_COLUMNS = 500
CANDIDATES = 500
SPLITS = 100
MEMBERS = 2_000
TRIES = 1_000
BAG = 200


def require(count: int, limit: int, what: str, fix: str) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise AuditError(f"There are more than {limit:,} {what}, which is the limit. {fix}")
