"""What shapes can observe of an entry's values, as plain data.

Every form has the entry's records, classes, properties, counts and datatypes, the classes of the records that it cites,
and which of its references are equal. An observation names something more.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

Aspect: TypeAlias = Literal["constant", "number", "time", "pattern", "equality", "order", "count", "anything"]
"""What is observed of a value.

- `constant`: whether its text is the argument.
- `number` and `time`: whether it is below, at or above the argument.
- `pattern`: whether it matches the argument, a regular expression.
- `equality`: which of the other values that are compared it equals.
- `order`: its place among them.
- `count`: how many references a list has, beyond the few that `twins.py` keeps.
- `anything`: this cannot be told, so the entry has no form. If there is an argument, only an entry whose text matches
  that regular expression has none.
"""

LONGEST_MATCHED = 128
"""The longest text that is matched with a pattern. Python backtracks, so a longer one is left to the engine."""


class Observation(NamedTuple):
    """One thing that a shape observes. Classes and properties are full IRIs.

    Attributes:
        targets: It applies to an entry that has a record of one of these classes. If there are none, to any entry.
        needs: It applies only if the entry also has all of these properties.
        properties: Those whose values are observed. If there are none, it is about the entry as a whole.
        on_targets: Whether only the values of the targets are observed, and not those of the entry's other records.
        aspect: What is observed.
        argument: The constant, the bound or the pattern.
    """

    targets: Sequence[str]
    needs: Sequence[str] = ()
    properties: Sequence[str] = ()
    on_targets: bool = False
    aspect: Aspect = "anything"
    argument: str = ""


def to_json(observations: Iterable[Observation]) -> str:
    """Write observations on one line."""
    return json.dumps(list(observations), separators=(",", ":"))


def from_json(text: str) -> Sequence[Observation]:
    """Read what `to_json` wrote."""
    return [Observation(*fields) for fields in json.loads(text)]
