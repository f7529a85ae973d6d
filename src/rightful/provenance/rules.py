"""The text of the rules that a record rests on, as they were when it was made.

A module that has rules gives them by the function `rules_of`, in a file `rule_texts.py` of its package.
"""

from collections.abc import Iterable
from typing import NamedTuple

from rightful.core.modules import MODULES
from rightful.core.records import Record
from rightful.ledger.view import View
from rightful.provenance.describers import prefix_of


class RuleText(NamedTuple):
    """One rule, or one part of a policy or of a purpose."""

    source: str
    """What it is a part of, such as `the purpose sales@1.0.0`."""
    name: str
    """What it is there, such as `action offer`."""
    text: str


def rules_behind(view: View, cone: Iterable[Record]) -> list[RuleText]:
    """List the rules by which the records of a cone were made, each once. Those of the first record come first."""
    records_by_prefix: dict[str, list[Record]] = {}
    for record in cone:
        if not record.erased:
            records_by_prefix.setdefault(prefix_of(record), []).append(record)
    parts = {module.prefix: module.optional_part("rule_texts") for module in MODULES}
    rules: list[RuleText] = []
    for prefix, records in records_by_prefix.items():
        if part := parts.get(prefix):
            rules += part.rules_of(view, records)
    return [rule for rule in dict.fromkeys(rules) if rule.text]
