"""Reading YAML 1.2, or JSON with comments, into a tree of mappings, lists and text, with the line of each key.

No value is guessed to be a number or a date: its key's type decides that later. Whatever YAML would drop or change in
silence, such as a tag or a repeated key, is an error. The parser is slow to import, so it is imported when it is used.
"""

import json
import re
from functools import lru_cache
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.strict_json import cause, without_comments
from rightful.ledger.declarations.limits import Budget
from rightful.ledger.declarations.positions import Position, WrittenText
from rightful.ledger.declarations.table import Path, Source

_MERGE_TAG = "tag:yaml.org,2002:merge"
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map"))}
_CONTROL_CHARACTER = "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
# What a word processor or a web page leaves would become part of a name or a pattern, which then matches nothing.
_PASTED = re.compile("\u00a0.*|.*\u00a0|[\u2018\u201c\u201e].*[\u2019\u201c\u201d]", re.DOTALL)
_JSON_SUFFIXES = (".json", ".jsonc", ".json5")
_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "Replace the no-break spaces with plain ones.",
    "```": "Remove the lines of ```.",
    "//": "A comment starts with #, and a rule goes in quotes.",
    "---": "Keep one document in a file.",
}
"""The likely fix for a syntax error, by a sign in the lines near it."""


def yaml_tree(text: str, name: str) -> tuple[Any, Source]:
    """Read the tree in a text, and where each key of it is. `name` is what an error calls the text.

    Raises:
        BadInput: The text is empty, is not valid, or passes a limit.
    """
    builder = _TreeBuilder(text, name)
    root = _shared_nodes(text, name)
    if root is None:
        raise builder.source.error((), "the file is empty.")
    return builder.tree(root, path=(), depth=0), builder.source


@lru_cache(maxsize=1)
def _shared_nodes(text: str, name: str) -> Any:
    """Give nodes that must not be changed. Each of a resident hook's children reads the same policy again."""
    return yaml_nodes(text, name)


def _error_at(name: str, *, line_index: int, problem: str) -> BadInput:
    """Make an error at a line that is counted from 0, as the parser counts."""
    return Source(name, {(): line_index + 1}).error((), problem)


def yaml_nodes(text: str, name: str) -> Any:
    """Parse a text into the parser's nodes, and return the root, or None if there is none."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    text = _json_as_yaml(text, name)
    _refuse_control_characters(text, name)
    reader = YAML(typ="safe", pure=True)
    reader.composer.warn_double_anchors = False
    _check_each_node(reader, name)
    try:
        return reader.compose(text)
    except (AssertionError, OverflowError, ValueError):
        raise Source(name, {}).error((), "it has a %YAML version or a \\U escape that does not exist.") from None
    except YAMLError as error:
        raise _syntax_error(error, text=text, name=name) from None


def _json_as_yaml(text: str, name: str) -> str:
    """Blank what JSON may have and YAML would misread: comments and tabs. Any other text is returned as it is."""
    if not text.lstrip().startswith(("{", "[", "//", "/*")):
        return text
    plain = without_comments(text)
    try:
        json.loads(plain, parse_int=str)
    except json.JSONDecodeError as error:
        has_comments = plain.count("/") < text.count("/")
        is_meant_as_json = name.lower().endswith(_JSON_SUFFIXES) or text.lstrip().startswith("/")
        if not (has_comments and is_meant_as_json):
            return text  # It may be YAML in flow style.
        raise _error_at(name, line_index=error.lineno - 1, problem=f"this is not JSON: {cause(error)}.") from None
    except RecursionError:
        return text  # The parser refuses it, and names the limit.
    return plain.replace("\t", " ")


def _refuse_control_characters(text: str, name: str) -> None:
    # The parser would refuse most of these with no line, and read \x85 as a space.
    found = re.search(_CONTROL_CHARACTER, text)
    if found:
        problem = f"it holds the control character {found[0]!a}. Remove it, or write that escape in double quotes."
        raise _error_at(name, line_index=text.count("\n", 0, found.start()), problem=problem)


def _check_each_node(reader: Any, name: str) -> None:
    """Have a reader check each node as it arrives, so that a file past the limits is not read to its end."""
    from ruamel.yaml import MappingStartEvent, ScalarEvent

    budget = Budget(Source(name, {}))
    compose_node = reader.composer.compose_node

    def compose_checked_node(parent: Any, index: Any) -> Any:
        event = reader.parser.peek_event()
        budget.spend(values=1, depth=reader.composer.depth)
        if getattr(event, "tag", None) not in _PLAIN_TAGS:
            problem = "YAML takes a leading ! for a tag, and drops it. Put the rule in quotes."
            raise _error_at(name, line_index=event.start_mark.line, problem=problem)
        is_unquoted_text = isinstance(event, ScalarEvent) and not event.style
        if is_unquoted_text and _PASTED.fullmatch(event.value):
            problem = f"{event.value[:60]!a} has curly quotes or a no-break space around it. Type plain ones."
            raise _error_at(name, line_index=event.start_mark.line, problem=problem)
        node = compose_node(parent, index)
        # An alias gives a node that has been merged already, or one that is still being read.
        if isinstance(event, MappingStartEvent):
            _merge(node, budget, name)
        return node

    reader.composer.compose_node = compose_checked_node


def _merge(mapping: Any, budget: Budget, name: str) -> None:
    """Put the members that `<<` names in its place, apart from those that the mapping has itself."""
    merged = [value for key, value in mapping.value if key.tag == _MERGE_TAG]
    if not merged:
        return
    mapping.value = [(key, value) for key, value in mapping.value if key.tag != _MERGE_TAG]
    for value in merged:
        for source in value.value if value.id == "sequence" else [value]:
            if source.id != "mapping" or source.end_mark is None:
                problem = "`<<` takes the alias of a mapping, as in `<<: *lookup`, or a list of them."
                raise _error_at(name, line_index=mapping.start_mark.line, problem=problem)
            budget.spend(values=len(source.value) + len(mapping.value))
            present = {key.value for key, _ in mapping.value if key.id == "scalar"}
            mapping.value += [pair for pair in source.value if pair[0].id != "scalar" or pair[0].value not in present]


def _syntax_error(error: Exception, *, text: str, name: str) -> BadInput:
    """Restate the parser's error, with its line if it has one, and the likely fix."""
    mark = getattr(error, "problem_mark", None)
    line_index = getattr(mark, "line", -1)
    # The parser notices some faults only at the next line that holds anything.
    lines_so_far = text.split("\n")[: line_index + 1]
    nearby_lines = [line for line in lines_so_far if line and not line.lstrip().startswith("#")][-2:]
    reason = str(getattr(error, "problem", None) or error).removeprefix("but ")
    return _error_at(name, line_index=line_index, problem=f"this is not valid YAML: {reason}. {_hint(nearby_lines)}")


def _hint(lines: list[str]) -> str:
    for sign, hint in _HINTS.items():
        if any(_has_sign(line, sign) for line in lines):
            return hint
    return "Put rules in quotes."


def _has_sign(line: str, sign: str) -> bool:
    """Say whether a line has a kind of space anywhere, or any other sign at its start."""
    if sign.isspace():
        return sign in line
    return line.lstrip().startswith(sign)


class _TreeBuilder:
    """Turns the parser's nodes into a tree, and notes in `source` where each key and each text is."""

    def __init__(self, text: str, name: str) -> None:
        self._file_text = text
        self._lines: dict[Path, int] = {}
        self._texts: dict[Path, list[WrittenText]] = {}
        self.source = Source(name, self._lines, self._texts)
        self._budget = Budget(self.source)

    def tree(self, node: Any, *, path: Path, depth: int) -> Any:
        # An alias is the same node again, so it is counted each time that it is used.
        self._budget.spend(values=1, size=len(node.value), depth=depth)
        if node.id == "sequence":
            return [self.tree(item, path=path, depth=depth + 1) for item in node.value]
        if node.id == "mapping":
            return self._mapping(node, path=path, depth=depth)
        return self._text(node, path)

    def _text(self, node: Any, path: Path) -> str | None:
        try:
            # JSON escapes an emoji as two halves, which this joins.
            text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self.source.error(path, "this text holds half of a character. Write the character itself.") from None
        if node.tag.endswith(":null"):
            return None
        written = WrittenText(
            text=text,
            spelling=self._file_text[node.start_mark.index : node.end_mark.index],
            style=node.style or None,
            start=Position(line=node.start_mark.line + 1, column=node.start_mark.column + 1),
        )
        self._texts.setdefault(path, []).append(written)
        return text

    def _mapping(self, node: Any, *, path: Path, depth: int) -> dict[str, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            key = self._key(key_node, path=path, depth=depth + 1)
            key_path = (*path, key)
            earlier_line = self._lines.get(key_path)
            self._lines[key_path] = line
            if key in mapping:
                raise self.source.error(key_path, f"the key {key!r} is repeated; it is first on line {earlier_line}.")
            mapping[key] = self.tree(value_node, path=key_path, depth=depth + 1)
        return mapping

    def _key(self, node: Any, *, path: Path, depth: int) -> str:
        key = self.tree(node, path=path, depth=depth)
        if isinstance(key, str):
            return key
        problem = "a key must be a name. If it is a rule, put it in quotes."
        raise Source(self.source.name, {path: node.start_mark.line + 1}).error(path, problem)
