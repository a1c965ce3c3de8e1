"""Rules of the layout that the import check cannot see."""

import ast
import tomllib
from collections import Counter

from helpers import ROOT
from packaging.requirements import Requirement
from packaging.version import Version

from fairstab_report.catalog.metrics import describe_metrics

PACKAGE = ROOT / "fairstab_report"


def nodes(kind, *folders):
    files = [path for folder in folders for path in (PACKAGE / folder).rglob("*.py")]
    assert files
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in files)
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def test_a_class_name_has_one_meaning():
    names = Counter(node.name for node in nodes(ast.ClassDef, "."))
    assert [name for name, count in names.items() if count > 1] == []


def test_metrics_are_asked_for_by_their_role():
    stages = ("measurement", "selection", "explore", "pipeline", "report", "publish")
    quoted = {node.value for node in nodes(ast.Constant, *stages)}
    assert quoted & describe_metrics().keys() == set()


def test_ci_pins_exactly_the_lower_bounds():
    def versions(lines, operator):
        return {
            each.name: [Version(s.version) for s in each.specifier if s.operator == operator]
            for each in map(Requirement, lines)
        }

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    optional = [line for name in extras.keys() - {"dev"} for line in extras[name]]
    bounds = versions(project["dependencies"] + optional, ">=")
    assert all(bounds.values())
    assert versions((ROOT / ".ci" / "lowest.txt").read_text().splitlines(), "==") == bounds
