"""An audit as SARIF 2.1.0, and as a picture."""

import os
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rightful.graph.shacl.reports.sarif import document, plain
from rightful.harness.audit import Audit
from rightful.harness.findings import RULES
from rightful.harness.tools import TOP, TRANSITIONS

_COLOURS = {"holds": "#2a7f62", "can-drift": "#c98a00", "can-break": "#c0392b"}
_LEFT, _STEP, _ROW, _HEAD = 330, 50, 20, 74


def _uri(source: str) -> str:
    return Path(source).as_uri() if Path(source).is_absolute() else quote(os.fsencode(Path(source).as_posix()))


def _fingerprint(subject: str) -> str:
    """Findings have no line, so this is what tells two of one rule and one file apart from run to run."""
    return sha256(subject.encode(errors="backslashreplace")).hexdigest()


def sarif(audit: Audit) -> dict[str, Any]:
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for rule, (level, text) in RULES.items()
    ]
    results = [
        {
            "ruleId": each.rule,
            "level": each.severity,
            "message": {"text": f"{plain(each.subject)}: {RULES[each.rule][1]}"},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": _uri(each.source)}}}],
            "partialFingerprints": {"subject/v1": _fingerprint(each.subject)},
        }
        for each in audit.findings
    ]
    return document(rules, results)


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    shown = "".join(each if each.isprintable() else "\ufffd" for each in words)
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(shown)}</text>'


def svg(audit: Audit) -> str:
    """A bar for each granted tool: filled to its sandboxed level, and outlined to its level with no sandbox."""
    tools = sorted((each for each in audit.tools if each.mode != "deny"), key=lambda each: -each.sandboxed_level)
    width, height = _LEFT + (TOP + 1) * _STEP + 190, _HEAD + len(tools) * _ROW + 12
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    parts += [
        _text(10, 20, f"Grade {audit.grade}; the invariant: {audit.invariant}. Outlines are what sandboxes take.")
    ]
    parts += [_text(_LEFT + (n + 0.5) * _STEP, _HEAD - 8, str(n), "middle") for n in range(TOP + 1)]
    for row, tool in enumerate(tools):
        y, colour = _HEAD + row * _ROW, _COLOURS[tool.invariant]
        name = f"{tool.agent}/{tool.name}" if len(audit.agents) > 1 else tool.name
        for level, fill in ((tool.level, "none"), (tool.sandboxed_level, colour)):
            size = f'x="{_LEFT}" y="{y}" width="{(level + 1) * _STEP}" height="14"'
            parts.append(f'<rect {size} fill="{fill}" stroke="{colour}"/>')
        parts.append(_text(_LEFT - 8, y + 11, name if len(name) <= 44 else "…" + name[-43:], "end"))
        parts.append(_text(width - 180, y + 11, f"{tool.invariant}, {tool.basis}"))
    for name, level in TRANSITIONS.items():
        x = _LEFT + level * _STEP
        parts.append(f'<path d="M{x} 34V{height}" stroke="black" stroke-dasharray="3"/>')
        parts.append(_text(x - 4, 44, name, "end") if name == "mutation" else _text(x + 4, 44, name))
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"'
    return "\n".join([f'{head} font-size="12">', *parts, "</svg>\n"])
