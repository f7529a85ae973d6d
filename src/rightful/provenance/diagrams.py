"""An explanation as a diagram. A record is one node however often it appears, and its text is never markup."""

import re
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rightful.provenance.explanation import Explanation

_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Mermaid reads Markdown, HTML, icons and formulas in a quoted label, and `direction TB` anywhere on a line.
_MERMAID_MARKUP = re.compile(r"[^\w ,./()+-]|_|(?<=direction) |(?<=www)\.|^[ +-]|(?<=\d)[.)](?= |$)")
# It acts on these pairs even when they are escaped, so an invisible word joiner goes between the two characters.
_MERMAID_PAIRS = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=\ufb02)(?=°)|(?<=¶)(?=ß)|(?<=:)(?=fa-)")
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_WIDTH = 60


def _graph(root: "Explanation") -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Each node's lines, and the edges. A record that is described in two ways keeps both."""
    appearances: dict[object, list[Explanation]] = {}
    for each in root.walk():
        appearances.setdefault(each.id or id(each), []).append(each)
    names = {key: f"n{number}" for number, key in enumerate(appearances, 1)}
    nodes, edges = {}, []
    for key, same in appearances.items():
        lines = [", ".join(dict.fromkeys(each.label for each in same)), *dict.fromkeys(each.text for each in same)]
        nodes[names[key]] = [_UNSEEN.sub(lambda match: ascii(match[0])[1:-1], line) for line in lines]
        edges += [(names[key], names[reason.id or id(reason)]) for each in same for reason in each.because]
    return nodes, list(dict.fromkeys(edges))


def mermaid(root: "Explanation") -> str:
    nodes, edges = _graph(root)
    statements = []
    for name, lines in nodes.items():
        parted = [_MERMAID_PAIRS.sub("\u2060", line) for line in lines]
        label = "<br>".join(_MERMAID_MARKUP.sub(lambda match: f"#{ord(match[0])};", line) for line in parted)
        statements.append(f'{name}["{label}"]')
    statements += [f"{start} --> {end}" for start, end in edges]
    return "\n  ".join(["flowchart LR", *statements])


def dot(root: "Explanation") -> str:
    nodes, edges = _graph(root)
    statements = ["rankdir=LR", "node [shape=box]"]
    for name, lines in nodes.items():
        rows = [row for line in lines for row in textwrap.wrap(line, _WIDTH, break_on_hyphens=False)]
        label = "".join(row.translate(_DOT_ESCAPES) + "\\l" for row in rows)
        statements.append(f'{name} [label="{label}"]')
    statements += [f"{start} -> {end}" for start, end in edges]
    return "\n  ".join(["digraph why {", *statements]) + "\n}"
