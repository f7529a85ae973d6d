"""The JSON Schema of a policy's file, for editors. It is made from the tables by which the file is read.

It knows which keys there are and the form of their values. Whether a name is declared, or a rule is valid, it cannot.
"""

from datetime import timedelta
from typing import Any, Literal, TypeAlias, get_args, get_origin

from rightful.core.times import DURATION_UNITS
from rightful.gate.authoring.loading import FIXTURES, LOADS, STEP_KEYS, TEST_KEYS
from rightful.gate.authoring.steps import (
    AnswerStep,
    CallStep,
    ConversationStep,
    DelegateStep,
    Expected,
    Failure,
    GrantStep,
    HearStep,
    InvalidateStep,
    LoadStep,
    ReplyStep,
    RetractStep,
    RevokeStep,
    WaitStep,
)
from rightful.gate.clauses.rules import Condition
from rightful.gate.commands import GrantedMode
from rightful.gate.policy import TESTS, Policy
from rightful.ledger.declarations.descriptions import description_of, summary_of
from rightful.ledger.declarations.table import Column, CommandLine, Declaration, table

Schema: TypeAlias = dict[str, Any]

_KINDS_IN_TESTS: dict[str, Any] = {
    "args": dict,
    "session": dict,
    "result": Any,
    "key": Any,
    "scope": Any,
    "because": list,
    "tools": list,
    "evidence": Any,
    "budget": dict,
    "reply": Any,
    "expect": Expected,
    "fails": Failure,
    "mode": GrantedMode,
    "wait": timedelta,
}
"""The type of each key of a test or a step that is not a text."""
_STEP_CLASSES = {
    "call": CallStep,
    "hear": HearStep,
    "wait": WaitStep,
    "invalidate": InvalidateStep,
    "conversation": ConversationStep,
    "delegate": DelegateStep,
    "reply": ReplyStep,
    "grant": GrantStep,
    "revoke": RevokeStep,
    "load": LoadStep,
    "retract": RetractStep,
}


def policy_schema() -> Schema:
    """Make the JSON Schema of a policy's file.

    Returns:
        A schema in draft 7, which is the one that editors know best.
    """
    definitions = _definitions_for_tests()
    top = _mapping_of(Policy, definitions)
    top["properties"][TESTS] = {
        "description": "Conversations that `rightful gate test` runs, by name.",
        "type": ["object", "null"],
        "properties": {
            FIXTURES: {"description": "Anchors that tests share.", "not": _with_key("steps")},
            LOADS: {"description": "The graphs with which every test starts: files, or names and files.", **_files()},
        },
        "additionalProperties": _reference("test"),
    }
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A policy for Rightful's gate"}
    return heading | top | {"definitions": definitions}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _with_key(key: str) -> Schema:
    return {"type": "object", "required": [key]}


def _files() -> Schema:
    file = _schema_of_scalar(str)
    return {"anyOf": [_one_or_several(file), {"type": "object", "additionalProperties": file}]}


def _closed(properties: Schema, *, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


# Declarations


def _mapping_of(cls: type[Declaration], definitions: Schema) -> Schema:
    """Make the schema of a declaration that is written out with its keys."""
    columns = table(cls)
    properties = {}
    for key, column in columns.items():
        properties[key] = _schema_of_column(column, definitions)
        if description := description_of(cls, column):
            properties[key] = {"description": description, **properties[key]}
    return _closed(properties, required=[key for key, column in columns.items() if column.required])


def _schema_of_column(column: Column, definitions: Schema) -> Schema:
    if not column.nested:
        value = _schema_of_scalar(column.kind)
        return _one_or_several(value) if column.many == "set" or column.kind is CommandLine else value
    _define(column.kind, definitions)
    reference = _reference(column.kind.TYPE)
    if column.many != "named":
        # Draft 7 ignores a description beside a `$ref`.
        return {"allOf": [reference]}
    named = {"type": ["object", "null"], "additionalProperties": reference}
    if column.kind.LISTED_BY_NAME:
        return {"anyOf": [named, _one_or_several(_schema_of_scalar(str))]}
    return named


def _define(cls: type[Declaration], definitions: Schema) -> None:
    """Add to the definitions every way of writing a kind of declaration."""
    if cls.TYPE in definitions:
        return
    mapping = _mapping_of(cls, definitions)
    ways = [mapping]
    if cls.SHORTHAND:
        # Each of a policy's shorthands stands for one key.
        (key,) = cls.SHORTHAND
        ways.append(mapping["properties"][key])
    if cls is Condition:
        mapping["oneOf"] = [{"required": ["require"]}, {"required": ["ask"]}]
    elif not mapping["required"]:
        ways.append({"type": "null"})
    definitions[cls.TYPE] = {"anyOf": ways}


def _one_or_several(value: Schema) -> Schema:
    return {"anyOf": [value, {"type": "array", "items": value}]}


def _schema_of_scalar(kind: Any) -> Schema:
    """Make the schema of one value. The gate reads each as text, where an editor may see a number or a boolean."""
    if get_origin(kind) is Literal:
        return {"enum": list(get_args(kind))}
    if kind is bool:
        return {"type": "boolean"}
    if kind in (int, float):
        return {"type": "number"}
    if kind is timedelta:
        pattern = rf"^ *(\d+(\.\d+)? *({'|'.join(DURATION_UNITS)}) *)+$"
        return {"type": "string", "pattern": pattern, "patternErrorMessage": "Write a duration, such as 10m or 1h30m."}
    return {"type": ["string", "number", "boolean"]}


# Tests


def _definitions_for_tests() -> Schema:
    steps = []
    for kind, others in STEP_KEYS.items():
        properties = {key: _schema_in_test(key) for key in (kind, *others)}
        properties[kind] = {"description": summary_of(_STEP_CLASSES.get(kind, AnswerStep)), **properties[kind]}
        steps.append(_closed(properties, required=[kind]))
    test = {key: _schema_in_test(key) for key in TEST_KEYS} | {"steps": _reference("steps")}
    return {
        "test": _closed(test, required=["steps"]),
        # A list within a list stands for its items, so that tests can share them by an alias.
        "steps": {"anyOf": [*steps, {"type": "array", "items": _reference("steps")}]},
        "causes": {"anyOf": [_schema_of_scalar(str), {"type": "array", "items": _reference("causes")}]},
    }


def _schema_in_test(key: str) -> Schema:
    kind = _KINDS_IN_TESTS.get(key, str)
    if kind is Any:
        return {}
    if kind is dict:
        return {"type": "object"}
    if kind is list:
        return _reference("causes")
    return _schema_of_scalar(kind)
