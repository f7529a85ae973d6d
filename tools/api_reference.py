"""Writes docs/reference/python.md from the docstrings of all that `rightful` exports: `make docs`."""

import re
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference" / "python.md"
NOTICE = "<!-- Written by `make docs`, from tools/api_reference.py and the docstrings. -->"
ALSO_PUBLIC = (
    "algebra",
    "algebra.semirings.Semiring",
    "connectors.chat.ChatModel",
    "connectors.models.ScriptedModel",
    "core.redaction.redacted",
    "harness.conversation.step",
    "harness.grades.Grade",
    "testing.assert_conforms",
    "web.app.create_app",
    "web.report.why_html",
)
"""What the manual shows under another path than `rightful` itself. A package stands for its `__all__`."""


def load():
    """Read the source, without running it."""
    return griffe.load("rightful", search_paths=[ROOT / "src"], docstring_parser="google")


def resolved(member):
    return member.final_target if member.is_alias else member


def _is_ours(alias):
    return alias.target_path.startswith("rightful.")


def exported(package):
    """Return what a package exports, by the path under which it is imported."""
    if package.exports is None:  # `rightful` itself, whose names are the imports of its stub.
        names = [name for name, member in package.members.items() if member.is_alias and _is_ours(member)]
    else:
        names = map(str, package.exports)
    return {f"{package.path}.{name}": resolved(package[name]) for name in names}


def public(package):
    """Return every public class and function, by the path under which users import it."""
    found = exported(package)
    for path in ALSO_PUBLIC:
        member = resolved(package[path])
        found |= exported(member) if member.is_module else {f"rightful.{path}": member}
    return found


def public_members(cls):
    """Return the methods, properties and fields of a class that are for users.

    A static method of a result makes one, which is Rightful's job. A declaration's fields are the keys of its file.
    """
    if any(base.name == "Declaration" for base in cls.mro()):
        return []
    found = []
    for name, member in {**cls.inherited_members, **cls.members}.items():
        member = resolved(member)
        is_factory = not member.labels.isdisjoint({"staticmethod", "classmethod"}) and str(member.returns) == cls.name
        if not (name.startswith("_") or name == "session" or member.is_class or is_factory):
            found.append(member)
    return found


def is_property(member):
    return member.is_attribute and "property" in member.labels


def is_left_out(cls):
    """Say whether a class needs no name of its own in the API.

    The ontology's reference describes the classes of record. A TypedDict is a plain dictionary. A report's shapes and
    an anchor's streams are kept only for Rightful to read again.
    """
    is_record = any(base.name == "Record" for base in cls.mro())
    return is_record or "TypedDict" in map(str, cls.bases) or cls.name in ("Statements", "Cut")


def received_types(package):
    """Return the classes of ours that a user can reach from `Ledger`: as results, and as fields of those."""
    found = {}
    pending = [package["client.Ledger"]]
    while pending:
        item = resolved(pending.pop())
        if item.path in found or (item.is_class and is_left_out(item)):
            continue
        found[item.path] = item
        annotations = []
        if item.is_class:
            annotations = [member.annotation for member in public_members(item)]
        elif item.is_attribute:  # An alias, such as a union of outcomes.
            annotations = [item.value]
        for annotation in annotations:
            pending += [package[path.removeprefix("rightful.")] for path in our_names(annotation)]
    return [item for item in found.values() if item.is_class]


def our_names(annotation):
    if not isinstance(annotation, griffe.Expr):
        return []
    parts = [annotation] if isinstance(annotation, griffe.ExprName) else annotation.iterate(flat=True)
    paths = [part.canonical_path for part in parts if isinstance(part, griffe.ExprName)]
    return [path for path in paths if path.startswith("rightful.")]


def sections(item):
    """Return the parts of a docstring by their kind, such as `parameters`."""
    found = {}
    if item.docstring is None:
        return found
    for section in item.docstring.parse("google", warnings=False, returns_multiple_items=False):
        found.setdefault(section.kind.value, []).append(section.value)
    return found


def arguments(function):
    return [parameter for parameter in function.parameters if parameter.name not in ("self", "cls")]


def signature(function, name):
    parts = []
    for parameter in arguments(function):
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(parameter.kind.value, "")
        if parameter.kind.value == "keyword-only" and not any(part.startswith("*") for part in parts):
            parts.append("*")
        part = f"{stars}{parameter.name}: {parameter.annotation}"
        parts.append(part if stars or parameter.default is None else f"{part} = {parameter.default}")
    result = "" if function.name == "__init__" else f" -> {function.returns}"
    line = f"{name}({', '.join(parts)}){result}"
    if len(line) > 110:
        line = "".join([f"{name}(\n", *(f"    {part},\n" for part in parts), f"){result}"])
    return f"```python\n{line}\n```"


def one_line(text):
    return " ".join(text.split())


def described(item):
    """Return the paragraphs and lists of a docstring, as Markdown."""
    found = sections(item)
    blocks = list(found.get("text", []))
    for kind in ("parameters", "attributes"):
        for entries in found.get(kind, []):
            blocks.append("\n".join(f"- `{entry.name}`: {one_line(entry.description)}" for entry in entries))
    for kind in ("returns", "yields"):
        for entries in found.get(kind, []):
            blocks += [f"**{kind.title()}:** {one_line(entry.description)}" for entry in entries]
    for entries in found.get("raises", []):
        blocks += [f"**Raises** `{entry.annotation}`: {one_line(entry.description)}" for entry in entries]
    return blocks


def entry(path, item):
    name = path.removeprefix("rightful.")
    blocks = [f"## {name}"]
    if item.is_function:
        return [*blocks, signature(item, item.name), *described(item)]
    if "parameters" in sections(item) and "__init__" in item.members:
        blocks.append(signature(item["__init__"], item.name))
    blocks += described(item)
    for member in public_members(item) if item.is_class else ():
        if member.is_function:
            blocks += [f"### {name}.{member.name}", signature(member, member.name), *described(member)]
        elif is_property(member):
            blocks += [f"### {name}.{member.name}", f"A property: `{member.annotation}`.", *described(member)]
    return blocks


def page():
    found = public(load())
    paths = sorted(found, key=lambda path: (path != "rightful.Ledger", path.count("."), path))
    names = [path.removeprefix("rightful.") for path in paths]
    contents = ", ".join(f"[{name}](#{re.sub(r'[.]', '', name).lower()})" for name in names)
    introduction = "Start with `Ledger`. Import each name from `rightful`, or from the path that stands before it."
    entries = [block for path in paths for block in entry(path, found[path])]
    return "\n\n".join(["# Python API", NOTICE, introduction, contents, *entries]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
