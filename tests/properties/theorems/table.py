"""Writes docs/algebra/axioms.md: `make docs`.

A test belongs to the rows whose numbers start its name, as `test_t6_a11_…` does to T6 and A11. An axiom's shapes are
those named after it. A theorem's are those that match its patterns.
"""

import ast
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pyoxigraph as ox

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs" / "algebra" / "axioms.md"
MESSAGE = ox.NamedNode("http://www.w3.org/ns/shacl#message")

AXIOMS = {
    "A1": "Only an operator puts an object in a space.",
    "A2": "A hold, a deferral or a request is an attempt: it is in no space, and nothing rests on it.",
    "A3": "A run goes one way, and an action comes back only as an event.",
    "A4": "Records are added and never changed; a correction is a new record.",
    "A5": "A call that does not fit its operator halts, with a recorded rejection.",
    "A6": "Whatever means something is about one registered entity.",
    "A7": "Interpretation sees the entity's state, unless it is declared not to.",
    "A8": "The only way to an action is through aggregation, even of one signal.",
    "A9": "A signal fades from the time of its event, not of its arrival, and a stale aggregate loses confidence.",
    "A10": "Nothing is decided on missing or withdrawn grounds, and nothing acts on [damaged](damage.md) ones.",
    "A11": "Meaning belongs to one version of a purpose, and leaves it only by a declared arrow.",
}
THEOREMS = {
    "T1": (
        "Each action comes from one ψ on one aggregate of its own purpose, even after an approval.",
        "A1-action A1-aggregate A8-* A11-same-purpose Action-approved Action-trueState Approval-once",
    ),
    "T2": ("A purpose's meaning reaches another only if a path of arrows does.", "A11-*"),
    "T3": (
        "No composition of operators makes an action out of anything but a wrapped aggregate.",
        "A8-no-bypass A8-one-aggregate SelectAction-*",
    ),
    "T4": ("A rejection is recorded, ends its own branch and changes nothing else.", "A1-rejection A5-*"),
    "T5": ("The recorded commands give the same trace again, whatever the batches and restarts.", ""),
    "T6": ("Aggregation stays in its purpose, and rejects signals of any other.", "A11-window A11-block"),
    "T7": (
        "Each crossing rides a declared arrow, and each path of arrows can be ridden.",
        "A11-arrow A1-meaning Transport-*",
    ),
}
INTRODUCTION = """\
# Axioms and theorems

<!-- Written by `make docs`, from tests/properties/theorems/table.py, the shapes and the names of the tests. -->

This page lists what Rightful guarantees when it [turns events into actions](../guides/events-to-actions.md), and what
checks each guarantee. Read it if you audit a store or change the algebra. For example, A8 says that an action always
comes from an aggregate. If someone edits an export so that an action rests directly on one signal, validation fails.

The table uses these words. [Concepts](../concepts.md) shows them on one reading.

| Word | Means |
|---|---|
| [Operator](../glossary.md#operator) | One step, such as admitting evidence. |
| Run | The steps that one event sets off |
| Space | All the valid results of one kind, such as all evidence or all actions |
| Attempt | Here, a step that ended in waiting, and so gave no such result |
| Context | The records that a step is given to read |
| [Ground](../glossary.md#ground) | A record that another rests on |
| [Cone](../glossary.md#cone) | A record's grounds, their grounds, and so on |
| [Arrow](../glossary.md#arrow), crossing | A declared link between two purposes; one signal's passage along it |
| chi, iota, sigma | The operators that compute a feature, interpret it as a meaning, and **wrap** that as a signal |
| agg, psi (ψ), pi | The operators that aggregate signals, select an action, and carry a meaning along an arrow |

## The guarantees

There are eleven axioms (A), and seven theorems (T) that follow from them. They are checked, not proved.
`rightful validate` applies the [shapes](../../shapes) to a store or an export, and the message of an axiom's shape
starts with its number. A graph cannot show T5, or that no record was changed: for those, use `replay` and `verify`.

The theorems are tested on generated purposes, arrows and histories, from a fixed seed. A test fails if its cases never
reach what it is about, such as an action, a crossing or an approval. To try twenty times as many cases, and shrink one
that fails:

```sh
THEOREM_DEPTH=20 .venv/bin/pytest tests/properties/theorems
```

| | Says | Shapes | Tests |
|---|---|---|---|
"""


def shapes():
    """The names of the shapes that can fire."""
    quads = (quad for file in sorted((ROOT / "shapes").glob("*.ttl")) for quad in ox.parse(path=file))
    return [quad.subject.value.partition("#")[2] for quad in quads if quad.predicate == MESSAGE]


def tests():
    """For each row that a test names: its number, the rest of the test's name, and its file."""
    for file in sorted((ROOT / "tests" / "properties" / "theorems").glob("test_*.py")):
        for node in ast.parse(file.read_text("utf-8")).body:
            if isinstance(node, ast.FunctionDef) and (named := re.fullmatch(r"test_((?:[at]\d+_)+)(.+)", node.name)):
                for number in named[1].upper().split("_")[:-1]:
                    yield number, named[2].replace("_", " "), file.relative_to(ROOT).as_posix()


def rows():
    """Each row's number, statement, shapes by pattern, and tests."""
    known, found = shapes(), list(tests())
    for number, (says, patterns) in ({n: (says, f"{n}-*") for n, says in AXIOMS.items()} | THEOREMS).items():
        matches = {pattern: [name for name in known if fnmatchcase(name, pattern)] for pattern in patterns.split()}
        yield number, says, matches, [(name, file) for row, name, file in found if row == number]


def page():
    lines = []
    for number, says, matches, found in rows():
        named = ", ".join(f"`{name}`" for names in matches.values() for name in names) or "None"
        lines.append(f"| {number} | {says} | {named} | {'<br>'.join(f'[{n}](../../{file})' for n, file in found)} |\n")
    return INTRODUCTION + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
