"""Models and rows that the tests of decision rules share."""

from helpers import (
    figure,
    people,
)

TOOL = {"tool": {"type": "recorded", "decision": "d"}}
ODDS = {"type": "equalized_odds", "group": "sex"}


def share(done, candidate=None):
    return figure(done, "selection_rate", candidate=candidate).value


def with_tool(rows=2000, cut=1.0):
    return people(rows).assign(d=lambda f: (f.skill > cut).astype(int))
