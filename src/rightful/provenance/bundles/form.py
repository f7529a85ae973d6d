"""The form of a bundle's JSON. docs/operating/bundles.md says what each key holds."""

from typing import Any

MAX_BYTES = 32 * 2**20
FORM: dict[str, Any] = {
    "store": str,
    "time": str,
    "by": str,
    "decision": str,
    "explanation": [str],
    "records": {str: [str]},
    "commands": [[str]],
    "results": {str: [str]},
    "chains": [[str]],
}
"""The type of each key. `[str]` is a list of texts, and `{str: X}` is an object whose values are each an X."""


class Contradiction(Exception):
    """A signed file contradicts itself. The message completes "It is signed, but"."""


def has_form(fields: dict[str, Any]) -> bool:
    """Say whether these are exactly the keys of a bundle, each with a value of its type."""
    return fields.keys() == FORM.keys() and all(_fits(fields[key], form) for key, form in FORM.items())


def _fits(value: Any, form: Any) -> bool:
    if isinstance(form, dict):
        return type(value) is dict and all(_fits(member, form[str]) for member in value.values())
    if isinstance(form, list):
        return type(value) is list and all(_fits(member, form[0]) for member in value)
    return type(value) is form
