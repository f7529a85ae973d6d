"""What a tool's JSON Schema lets a caller pass. A part that cannot be followed is taken to admit anything."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from rightful.harness.inference.vocabulary import words

MAX_DESCRIPTION = 4000
"""How many characters of a description are read."""
_MAX_FORMS = 200
_TYPES_WITH_NO_TEXT = ("boolean", "integer", "number", "null")

_Schema: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """One parameter of a tool.

    Attributes:
        words: The words of its name. There is at least one.
        description: The words of its description.
        choices: The texts that its schema lists.
        free: Whether it admits any other text.
        flag: Whether it may be a boolean.
    """

    words: list[str]
    description: list[str]
    choices: list[str]
    free: bool
    flag: bool

    @property
    def name(self) -> str:
        """Its name, as words with spaces between them."""
        return " ".join(self.words)


def parameters_of(schema: _Schema) -> list[Parameter]:
    """List the parameters of a schema, at any depth."""
    parameters = []
    for node in _objects_in(schema):
        properties = node.get("properties")
        if not isinstance(properties, Mapping):
            continue
        for name, member in properties.items():
            if name_words := words(name):
                parameters.append(_read_parameter(name_words, schema=member, root=schema))
    return parameters


def _objects_in(tree: Any) -> Iterator[_Schema]:
    """Give every JSON object in a tree. This does not recurse, as a server's schema may be of any depth."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Mapping):
            yield node
            waiting.extend(node.values())
        elif isinstance(node, list):
            waiting.extend(node)


def _read_parameter(name: list[str], *, schema: Any, root: _Schema) -> Parameter:
    choices = []
    free = False
    flag = False
    for form in _forms_of(schema, root):
        types = form.get("type")
        if not isinstance(types, list):
            types = [types]
        if "boolean" in types:
            flag = True
        listed = [form["const"]] if "const" in form else form.get("enum")
        if isinstance(listed, list):
            choices += [choice for choice in listed if isinstance(choice, str)]
        elif any(type_name not in _TYPES_WITH_NO_TEXT for type_name in types):
            free = True
    return Parameter(words=name, description=_description_of(schema), choices=choices, free=free, flag=flag)


def _description_of(schema: Any) -> list[str]:
    if not isinstance(schema, Mapping):
        return []
    text = schema.get("description") or schema.get("desc")
    if not isinstance(text, str):
        return []
    return words(text[:MAX_DESCRIPTION])


def _forms_of(schema: Any, root: _Schema) -> Iterator[_Schema]:
    """Give the alternatives that a value, or each item of a list, may take. An empty one admits anything."""
    waiting = [schema]
    for _ in range(_MAX_FORMS):
        if not waiting:
            return
        node = waiting.pop()
        if not isinstance(node, Mapping):
            yield {}
            continue
        reference = node.get("$ref")
        branches = node.get("anyOf") or node.get("oneOf") or node.get("allOf")
        if isinstance(reference, str):
            waiting.append(_resolve(reference, root))
        elif isinstance(branches, list):
            waiting.extend(branches[:_MAX_FORMS])
            if "enum" in node:
                yield node
        elif "items" in node:
            waiting.append(node["items"])
        else:
            yield node
    yield {}  # The schema is too large, or recursive.


def _resolve(reference: str, root: _Schema) -> Any:
    target: Any = root
    for key in reference.split("/")[1:]:
        if not isinstance(target, Mapping):
            return None
        target = target.get(key)
    return target
