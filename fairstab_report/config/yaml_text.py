"""YAML read as people mean it: `no` is a word, `1e-3` a number, and a repeated key an error."""

import math
import re
from collections.abc import Hashable
from typing import Any

import yaml

from fairstab_report import limits
from fairstab_report.errors import AuditError

MERGE = "tag:yaml.org,2002:merge"
PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,17}|[1-9][0-9]{0,2}(_[0-9]{3})+)",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]{1,17}(?=[eE]))([eE][-+]?[0-9]{1,3})?",
    "merge": "<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"))
            for tag, pattern in PLAIN_VALUES.items()
        ]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[Hashable, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != MERGE:
                line = key.start_mark.line + 1
                if key.value in lines:
                    raise AuditError(
                        f"The key {key.value!r} is given twice, on lines {lines[key.value]} and "
                        f"{line}. Keep one, or rename the other."
                    )
                lines[key.value] = line
        return node

    def construct_document(self, node: yaml.Node) -> object:
        """Where the config may name a cell, 250.10 keeps its digits. The schema makes numbers."""
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value in ("data", "groups"):
                _keep_digits(value)
            if key.value == "explore" and value.value == "":  # Whoever writes that wants a search.
                value.tag, value.value = "tag:yaml.org,2002:bool", "true"
        return super().construct_document(node)


def _keep_digits(node: yaml.Node) -> None:
    if isinstance(node, yaml.ScalarNode):
        if node.tag.endswith(":float") and re.fullmatch(r"-?\d+\.\d+0", node.value):
            node.tag = "tag:yaml.org,2002:str"
        return
    for child in node.value:
        for part in child if isinstance(child, tuple) else (child,):
            _keep_digits(part)


def parse_yaml(text: str, name: str) -> object:
    try:
        _check_size(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise AuditError(
            f"{name}, line {line}: {error.problem}. Indent with spaces, not tabs, and put single "
            "quotes around text that holds ': ' or a backslash, or starts with a symbol."
        ) from error
    except (yaml.YAMLError, ValueError) as error:
        raise AuditError(f"{name} is not a YAML config. Make one with `fairstab init`.") from error


def _check_size(text: str) -> None:
    """Measure depth and size as they would be with every alias written out."""
    values = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    open_nodes: list[tuple[str | None, int]] = []
    heights = [0]
    for event in yaml.parse(text, _Loader):
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, values))
            heights.append(0)
            # An alias to it from inside is endless.
            anchors[event.anchor] = (limits.CONFIG_VALUES, 0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            height = heights.pop() + 1
            anchors[anchor] = (values - start, height)
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
            values += size
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            anchors[event.anchor] = (size, 0)
            values += size
        heights[-1] = max(heights[-1], height)
        depth = len(open_nodes) + height
        limits.require(depth, limits.CONFIG_DEPTH, "levels of nesting in the config", "Flatten it.")
        limits.require(
            values, limits.CONFIG_VALUES, "values in the config, aliases included", "Shorten it."
        )


def yaml_line(value: object) -> str:
    """One line of YAML, with quotes around any text that could be read as something else."""
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_line, value))}]"
    if isinstance(value, dict):
        pairs = (f"{yaml_line(key)}: {yaml_line(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, float) or (
        re.fullmatch(r"[A-Za-z_][\w./-]*( [\w./-]+)*|-?(0|[1-9]\d{0,14})", str(value))
        and str(value).lower() != "null"
    ):
        return str(value)
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()
