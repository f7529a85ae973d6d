"""Reading a declaration's file, in YAML 1.2 or in Turtle, into a tree."""

import os
import pathlib
from collections import defaultdict
from typing import Any

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import expand
from rightful.graph.turtle import prefixed
from rightful.ledger.declarations.rdf import graph_tree
from rightful.ledger.declarations.table import Declaration, Path, Source

MAX_BYTES = 4 * 2**20
MAX_NODES = 200_000
MAX_DEPTH = 32
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_ANNOTATIONS = ("http://www.w3.org/2000/01/rdf-schema#", _TYPE)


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


def yaml_tree(text: str, name: str) -> tuple[Any, Source]:
    from ruamel.yaml import YAML, MappingNode, SequenceNode
    from ruamel.yaml.error import YAMLError

    lines: dict[Path, int] = {}
    source = Source(name, lines)
    visited = 0

    def convert(node: Any, path: Path, depth: int) -> Any:
        nonlocal visited
        visited += 1
        if visited > MAX_NODES or depth > MAX_DEPTH:
            raise source.error((), f"with its aliases expanded, it exceeds {MAX_NODES} values or {MAX_DEPTH} levels.")
        if isinstance(node, SequenceNode):
            return [convert(item, path, depth + 1) for item in node.value]
        if not isinstance(node, MappingNode):
            if any("\ud800" <= character <= "\udfff" for character in node.value):
                raise source.error(path, "this text holds half of a character. Write the character itself.")
            return None if node.tag.endswith(":null") else node.value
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

    reader = YAML(typ="safe", pure=True)
    reader.max_depth = MAX_DEPTH
    try:
        root = reader.compose(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"this is not valid YAML: {getattr(error, 'problem', None) or error}. Put rules in quotes."
        raise Source(name, {(): mark.line + 1} if mark else {}).error((), problem) from None
    if root is None:
        raise source.error((), "the file is empty.")
    return convert(root, (), 0), source


def _turtle_tree(text: str, cls: type[Declaration], source: Source) -> Any:
    nodes: dict[Any, dict[str, Any]] = defaultdict(dict)
    roots = set()
    try:
        for subject, predicate, value, _ in dict.fromkeys(ox.parse(text, ox.RdfFormat.TURTLE, base_iri="urn:file:")):
            if predicate.value == _TYPE and value == ox.NamedNode(expand(cls.TYPE)):
                roots.add(subject)
            if not predicate.value.startswith(_ANNOTATIONS):
                term, item = prefixed(predicate.value), value.value if isinstance(value, ox.Literal) else value
                before = nodes[subject].get(term)
                nodes[subject][term] = item if before is None else (*_tuple(before), item)
    except SyntaxError as error:
        raise Source(source.name, {(): error.lineno or 0}).error((), f"this is not valid Turtle: {error.msg}") from None
    if len(roots) != 1:
        raise source.error((), f"expected one node of the class {cls.TYPE}, and found {len(roots)}.")
    return graph_tree(cls, roots.pop(), nodes.__getitem__, source)


def _tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)
