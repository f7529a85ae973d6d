"""An explanation as a diagram. A record is one node however often it appears, and its text is never markup."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Mermaid reads Markdown, HTML, icons and formulas in a quoted label, and `direction TB` anywhere on a line.
_MERMAID_MARKUP = re.compile(r"[^\w ,./()+-]|_|(?<=direction) |(?<=www)\.|^[ +-]|(?<=\d)[.)](?= |$)")
# It acts on these pairs even when they are escaped, so an invisible word joiner goes between the two characters.
_MERMAID_PAIRS = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=\ufb02)(?=°)|(?<=¶)(?=ß)|(?<=:)(?=fa-)")
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_WIDTH = 60


class Tree(Protocol):
    """What a diagram needs of an `Explanation`, which imports this file."""

    @property
    def label(self) -> str: ...

    @property
    def text(self) -> str: ...

    @property
    def id(self) -> str | None: ...

    @property
    def because(self) -> Sequence["Tree"]: ...

    def walk(self) -> Iterator["Tree"]: ...


class _Graph(NamedTuple):
    nodes: dict[str, list[str]]
    """The lines of text in each node, by its name."""
    edges: list[tuple[str, str]]


def mermaid(root: Tree) -> str:
    """Draw a tree as a Mermaid flowchart."""
    graph = _graph_of(root)
    statements = ["flowchart LR"]
    for name, lines in graph.nodes.items():
        label = "<br>".join(_escape_for_mermaid(line) for line in lines)
        statements.append(f'{name}["{label}"]')
    for start, end in graph.edges:
        statements.append(f"{start} --> {end}")
    return "\n  ".join(statements)


def dot(root: Tree) -> str:
    """Draw a tree in Graphviz's DOT language."""
    graph = _graph_of(root)
    statements = ["digraph why {", "rankdir=LR", "node [shape=box]"]
    for name, lines in graph.nodes.items():
        statements.append(f'{name} [label="{_dot_label(lines)}"]')
    for start, end in graph.edges:
        statements.append(f"{start} -> {end}")
    return "\n  ".join(statements) + "\n}"


def _graph_of(root: Tree) -> _Graph:
    appearances: dict[str | int, list[Tree]] = {}
    for line in root.walk():
        appearances.setdefault(_identity(line), []).append(line)
    names = {identity: f"n{number}" for number, identity in enumerate(appearances, 1)}

    nodes = {}
    edges = []
    for identity, lines in appearances.items():
        name = names[identity]
        nodes[name] = _node_text(lines)
        for line in lines:
            edges += [(name, names[_identity(reason)]) for reason in line.because]
    return _Graph(nodes, list(dict.fromkeys(edges)))


def _identity(line: Tree) -> str | int:
    """Give what the lines of one node share. A line with no record behind it is a node of its own."""
    return line.id or id(line)


def _node_text(appearances: list[Tree]) -> list[str]:
    """Give a node's lines. A record that is described in two ways keeps both."""
    labels = dict.fromkeys(line.label for line in appearances)
    texts = dict.fromkeys(line.text for line in appearances)
    return [_show_unseen(text) for text in (", ".join(labels), *texts)]


def _show_unseen(text: str) -> str:
    """Write control characters, and others that have no shape, as Python escapes."""
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text)


def _escape_for_mermaid(text: str) -> str:
    parted = _MERMAID_PAIRS.sub("\u2060", text)
    return _MERMAID_MARKUP.sub(lambda match: f"#{ord(match[0])};", parted)


def _dot_label(lines: list[str]) -> str:
    label = ""
    for line in lines:
        for row in textwrap.wrap(line, _WIDTH, break_on_hyphens=False):
            # This ending aligns the row to the left.
            label += row.translate(_DOT_ESCAPES) + "\\l"
    return label
