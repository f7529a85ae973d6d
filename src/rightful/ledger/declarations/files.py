"""Reading a declaration's file, in YAML 1.2 or in Turtle, into a tree."""

import os
import pathlib
import re
from collections import defaultdict
from typing import Any

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import expand
from rightful.graph.shacl.shapes import RDFS, TYPE
from rightful.graph.turtle import prefixed
from rightful.ledger.declarations.rdf import graph_tree
from rightful.ledger.declarations.table import Declaration, Path, Source

MAX_BYTES = 4 * 2**20
MAX_NODES = 200_000
MAX_DEPTH = 32
MAX_EXPANDED = 4 * MAX_BYTES
_TOO_MUCH = (
    f"with its aliases and shared nodes expanded, it exceeds the limit of {MAX_NODES:,} values,"
    f" {MAX_EXPANDED >> 20} MiB or {MAX_DEPTH} levels. Split it into several files."
)
_TAGS = {None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map"))}
# What a word processor or a web page leaves would become part of a name or a pattern, which then matches nothing.
_PASTED = re.compile("\u00a0.*|.*\u00a0|[\u2018\u201c\u201e].*[\u2019\u201c\u201d]", re.DOTALL)
_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "Replace the no-break spaces with plain ones.",
    "```": "Remove the lines of ```.",
    "//": "A comment starts with #, and a rule goes in quotes.",
    "---": "Keep one document in a file.",
}
_ANNOTATIONS = (RDFS, TYPE)


def read_text(path: pathlib.Path, limit: int = MAX_BYTES) -> str:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(limit + 1)
    except OSError as error:
        raise BadInput("unreadable-file", f"Cannot read {path}: {error.strerror}.", file=str(path)) from None
    except UnicodeDecodeError:
        raise BadInput("unreadable-file", f"{path} is not UTF-8 text. Save it as UTF-8.", file=str(path)) from None
    if len(text) > limit:
        raise BadInput("too-large", f"{path} is larger than the limit of {limit >> 20} MiB.")
    return text


def read_tree(file: str | os.PathLike[str], cls: type[Declaration]) -> tuple[Any, Source]:
    """The tree in a file. In Turtle, its root is the one node of the class of `cls`."""
    path = pathlib.Path(file)
    text = read_text(path)
    if path.suffix.lower() in (".ttl", ".nt"):
        source = Source(str(path), {})
        return _turtle_tree(text, cls, source), source
    return yaml_tree(text, str(path))


class _Budget:
    """What is left of the limits on one file."""

    def __init__(self, source: Source) -> None:
        self._source, self._values, self._size = source, 0, 0

    def spend(self, values: int, size: int = 0, depth: int = 0) -> None:
        self._values += values
        self._size += size
        if self._values > MAX_NODES or self._size > MAX_EXPANDED or depth > MAX_DEPTH:
            raise self._source.error((), _TOO_MUCH)


def _compose(text: str, name: str) -> Any:
    """The root node. Each node is checked as it arrives, so that a file past the limits is not read to its end."""
    from ruamel.yaml import YAML, ScalarEvent
    from ruamel.yaml.error import YAMLError

    def error(line: int, problem: str) -> BadInput:
        return Source(name, {(): line + 1}).error((), problem)

    def checked(parent: Any, index: Any) -> Any:
        event = reader.parser.peek_event()
        budget.spend(1, depth=reader.composer.depth)
        if getattr(event, "tag", None) not in _TAGS:
            raise error(
                event.start_mark.line, "YAML takes a leading ! for a tag, and drops it. Put the rule in quotes."
            )
        if isinstance(event, ScalarEvent) and not event.style and _PASTED.fullmatch(event.value):
            problem = f"{event.value[:60]!a} has curly quotes or a no-break space around it. Type plain ones."
            raise error(event.start_mark.line, problem)
        return compose_node(parent, index)

    reader, budget = YAML(typ="safe", pure=True), _Budget(Source(name, {}))
    # The parser would refuse most of these with no line, and read the last as a space.
    if control := re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text):
        problem = f"it holds the control character {control[0]!a}. Remove it, or write that escape in double quotes."
        raise error(text.count("\n", 0, control.start()), problem)
    reader.composer.warn_double_anchors = False
    compose_node, reader.composer.compose_node = reader.composer.compose_node, checked
    try:
        return reader.compose(text)
    except (AssertionError, OverflowError, ValueError):
        raise Source(name, {}).error((), "it has a %YAML version or a \\U escape that does not exist.") from None
    except YAMLError as cause:
        line = getattr(getattr(cause, "problem_mark", None), "line", -1)
        near = text.split("\n")[max(0, line - 1) : line + 1]
        hints = (hint for sign, hint in _HINTS.items() for each in near if _shows(each, sign))
        problem = str(getattr(cause, "problem", None) or cause).removeprefix("but ")
        raise error(line, f"this is not valid YAML: {problem}. {next(hints, 'Put rules in quotes.')}") from None


def _shows(line: str, sign: str) -> bool:
    return sign in line if sign.isspace() else line.lstrip().startswith(sign)


def yaml_tree(text: str, name: str) -> tuple[Any, Source]:
    from ruamel.yaml import MappingNode, SequenceNode

    lines: dict[Path, int] = {}
    source = Source(name, lines)
    budget = _Budget(source)

    def convert(node: Any, path: Path, depth: int) -> Any:
        budget.spend(1, len(node.value), depth)
        if isinstance(node, SequenceNode):
            return [convert(item, path, depth + 1) for item in node.value]
        if not isinstance(node, MappingNode):
            try:
                # JSON escapes an emoji as two halves.
                whole = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                raise source.error(path, "this text holds half of a character. Write the character itself.") from None
            return None if node.tag.endswith(":null") else whole
        mapping = {}
        for key_node, value_node in node.value:
            key, line = convert(key_node, path, depth + 1), key_node.start_mark.line + 1
            if not isinstance(key, str):
                raise Source(name, {path: line}).error(path, "a key must be a name. If it is a rule, put it in quotes.")
            if key == "<<":
                raise Source(name, {path: line}).error(path, "YAML 1.2 has no `<<`. Share each value by an alias.")
            first, lines[*path, key] = lines.get((*path, key)), line
            if key in mapping:
                raise source.error((*path, key), f"the key {key!r} is repeated; it is first on line {first}.")
            mapping[key] = convert(value_node, (*path, key), depth + 1)
        return mapping

    if (root := _compose(text, name)) is None:
        raise source.error((), "the file is empty.")
    return convert(root, (), 0), source


def _turtle_tree(text: str, cls: type[Declaration], source: Source) -> Any:
    nodes: dict[Any, dict[str, dict[Any, None]]] = defaultdict(lambda: defaultdict(dict))
    roots, parsed, expanded = set(), _Budget(source), _Budget(source)

    def describe(node: Any) -> dict[str, Any]:
        described = {}
        for term, objects in nodes[node].items():
            values = tuple([each.value if isinstance(each, ox.Literal) else each for each in objects])
            expanded.spend(len(values), sum(len(each) for each in values if isinstance(each, str)))
            described[term] = values[0] if len(values) == 1 else values
        return described

    # The parser recurses into these, and no declaration has a use for one.
    if text.count("<<") > MAX_DEPTH * 8:
        raise source.error((), "it has too many `<<`. A declaration holds no quoted triples.")
    try:
        for subject, predicate, value, _ in ox.parse(text, ox.RdfFormat.TURTLE, base_iri="urn:file:"):
            parsed.spend(1, len(str(subject)) + len(predicate.value) + len(str(value)))
            if predicate.value == TYPE and value == ox.NamedNode(expand(cls.TYPE)):
                roots.add(subject)
            if not predicate.value.startswith(_ANNOTATIONS):
                nodes[subject][prefixed(predicate.value)][value] = None
    except SyntaxError as error:
        raise Source(source.name, {(): error.lineno or 0}).error((), f"this is not valid Turtle: {error.msg}") from None
    if len(roots) != 1:
        raise source.error((), f"expected one node of the class {cls.TYPE}, and found {len(roots)}.")
    return graph_tree(cls, roots.pop(), describe, source)
