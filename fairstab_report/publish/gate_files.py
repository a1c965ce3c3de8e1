"""The gate's outcome as JUnit XML and as Markdown."""

import re
from xml.etree import ElementTree

from fairstab_report.errors import one_line
from fairstab_report.publish.gate import Gate

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_junit(gate: Gate) -> bytes:
    def add(
        parent: ElementTree.Element, tag: str, text: str = "", **attributes: str
    ) -> ElementTree.Element:
        element = ElementTree.SubElement(
            parent, tag, {k: NOT_XML.sub("\ufffd", v) for k, v in attributes.items()}
        )
        element.text = NOT_XML.sub("\ufffd", text)
        return element

    failures = sum(not check.passed for check in gate.checks)
    counts = {"tests": str(len(gate.checks)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = add(root, "testsuite", name=gate.title, skipped="0", **counts)
    for check in gate.checks:
        case = add(suite, "testcase", classname=gate.candidate, name=check.name)
        if check.passed:
            add(case, "system-out", f"{check.kind}: {check.detail}")
        else:
            add(
                case,
                "failure",
                check.detail,
                type=check.kind,
                message=f"{check.kind}: {check.detail}",
            )
    if gate.notes:
        add(suite, "system-out", "\n".join(map(one_line, gate.notes)))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _literal(text: str) -> str:
    """Text that Markdown shows as typed, and that a code host turns into no link or mention."""
    text = re.sub(r"[\\`*_{}\[\]<>#|~$!&]", r"\\\g<0>", " ".join(text.split()))
    # Hosts look for links and mentions after unescaping, so only an element between the letters
    # stops them.
    return re.sub(r"(@|#|:(?=//|[a-z\\+])|www(?=\.))(?=\S)", r"\1<!-- -->", text)


def to_markdown(gate: Gate) -> bytes:
    lines = [f"## {_literal(gate.title)}", "", f"**{_literal(gate.headline)}**", ""]
    lines += ["| Check | Result | Status | Evidence |", "|---|---|---|---|"]
    for check in gate.checks:
        cells = [
            _literal(check.name),
            "✓ pass" if check.passed else "✕ **fail**",
            check.kind,
            _literal(check.detail),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    lines += [f"\n{_literal(note)}" for note in gate.notes]
    return ("\n".join(lines) + "\n").encode()
