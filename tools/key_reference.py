"""Makes docs/reference/policy.md and purpose.md from the declarations by which those files are read."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Literal, get_args, get_origin

from markdown_text import generated_page, prose, table

from rightful.algebra.purposes.model import Purpose
from rightful.gate.authoring.editor_schema import policy_schema
from rightful.gate.policy import Policy
from rightful.ledger.declarations import table as declarations
from rightful.ledger.declarations.descriptions import description_of, summary_of

HOW_TO_READ = """\
Each section is one place in the file, and `NAME` stands for a name of your choosing. Keys that are allowed in several
places are listed under the first. A duration is written like `90s`, `20m`, `24h` or `7d`. An unknown key is an error
that names its line."""
POLICY = """\
Every key of a [policy](../glossary.md#policy), the YAML file that says which tool calls an agent may make. To learn how
the keys work together, read [Write and test a policy](../guides/write-a-policy.md). `rightful gate schema` gives your
editor the same keys."""
PURPOSE = """\
Every key of a [purpose](../glossary.md#purpose), the YAML file that says what events mean and what may be done about
them. To learn how the keys work together, read [Turn events into actions](../guides/events-to-actions.md), and then
[Writing a purpose](../algebra/purposes.md)."""
TESTS = """\
Conversations that `rightful gate test` runs, by name: see [Testing a policy](../gate/testing.md). Each step has one of
the keys in the first column."""
KINDS = {
    "str": "text",
    "int": "whole number",
    "float": "number",
    "bool": "`true` or `false`",
    "timedelta": "duration",
    "Words": "list of names",
    "CommandLine": "command, as a list or a text",
    "Rule": "SPARQL expression",
    "Question": "SPARQL `ASK` pattern",
    "Expression": "Python expression",
    "Template": "text, with expressions in braces",
    "Bound": "number or Python expression",
    "Scope": "text",
}
"""What the manual calls each type of value."""
UNITS = {"h": timedelta(hours=1), "m": timedelta(minutes=1), "s": timedelta(seconds=1)}


def policy_page():
    blocks = [POLICY, HOW_TO_READ, *sections(Policy), *section_on_tests()]
    return generated_page("Policy keys", blocks, source="the docstrings of the gate's declarations")


def purpose_page():
    blocks = [PURPOSE, HOW_TO_READ, *sections(Purpose)]
    return generated_page("Purpose keys", blocks, source="the docstrings in algebra/purposes/model.py")


def places_of(kind, path=(), places=None):
    """Find the first place in the file at which each kind of declaration stands."""
    places = places or {}
    places[kind] = path
    for key, column in declarations.table(kind).items():
        if column.nested and column.kind not in places:
            name = ("NAME",) if column.many == "named" else ()
            places_of(column.kind, (*path, key, *name), places)
    return places


def anchor(path):
    return "".join(path).lower()


def sections(root):
    places = places_of(root)
    for kind, path in places.items():
        if path:
            yield f"## `{'.'.join(path)}`"
            yield " ".join(filter(None, [prose(own_summary(kind)), shorthand(kind)]))
        else:
            yield "## The top level"
        rows = [row(kind, column, places) for column in declarations.table(kind).values()]
        yield table(["Key", "Value", "Default", "Meaning"], rows)


def own_summary(kind):
    """Give a class's summary, unless it is the signature that `dataclass` writes for a class with no docstring."""
    summary = summary_of(kind)
    if summary.startswith(f"{kind.__name__}("):
        raise ValueError(f"Give {kind.__module__}.{kind.__name__} a docstring.")
    return summary


def shorthand(kind):
    keys = ", ".join(f"`{key}`" for key in kind.SHORTHAND)
    if len(kind.SHORTHAND) > 1:
        return f"A list of values stands for {keys}."
    if kind.SHORTHAND:
        return f"A bare value stands for {keys}."
    return ""


def row(kind, column, places):
    return [f"`{column.key}`", value_of(column, places), default_of(column), prose(description_of(kind, column) or "")]


def value_of(column, places):
    if column.nested:
        link = f"[these keys](#{anchor(places[column.kind])})"
        return f"names, each with {link}" if column.many == "named" else link
    if get_origin(column.kind) is Literal:
        value = "one of " + ", ".join(f"`{choice}`" for choice in get_args(column.kind))
    else:
        value = KINDS[column.kind.__name__]
    return f"{value}, or a list" if column.many == "set" else value


def default_of(column):
    default = column.default
    if column.required:
        return "required"
    if default is None or column.nested or isinstance(default, Mapping) or default in ("", ()):
        return ""
    if isinstance(default, tuple):
        return ", ".join(f"`{item}`" for item in default)
    return prose(f"`{as_written(default)}`")


def as_written(value):
    """Spell a value as a file would."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, timedelta):
        return next(f"{value // length}{unit}" for unit, length in UNITS.items() if not value % length)
    return str(value)


def section_on_tests():
    definitions = policy_schema()["definitions"]
    rows = []
    for step in definitions["steps"]["anyOf"]:
        if "properties" in step:
            key, *others = step["properties"]
            meaning = prose(step["properties"][key]["description"])
            rows.append([f"`{key}`", ", ".join(f"`{other}`" for other in others), meaning])
    keys = ", ".join(f"`{key}`" for key in definitions["test"]["properties"])
    return ["## `tests.NAME`", f"{TESTS} A test itself has {keys}.", table(["Step", "Its other keys", "Meaning"], rows)]
