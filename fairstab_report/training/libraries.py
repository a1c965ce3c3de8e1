"""The private names of other libraries that we use, for want of a public one."""

from operator import attrgetter
from typing import Any

from fairstab_report.errors import AuditError


def private(owner: object, name: str, library: str, purpose: str) -> Any:
    """A dotted attribute of `owner`. A release may drop it without notice."""
    try:
        return attrgetter(name)(owner)
    except AttributeError as error:
        raise AuditError(
            f"This version of {library} has no {name}, which is needed to {purpose}. Upgrade "
            f"fairstab-report, or install an earlier {library}."
        ) from error
