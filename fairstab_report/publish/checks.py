"""One line of the gate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    kind: str
    detail: str
