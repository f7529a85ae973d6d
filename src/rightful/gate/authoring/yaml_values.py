"""The values under a policy's `tests`, each with its line.

The rest of a policy is read as text, by each key's type. Tests also hold JSON, whose types only the spelling can tell.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from rightful.core.errors import BadInput, suggest_if_close
from rightful.ledger.declarations.scalars import read_scalar
from rightful.ledger.declarations.table import Path, Source

_CONSTANTS = {
    **dict.fromkeys(("null", "Null", "NULL", "~")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(?P<fraction>\.[0-9]+)?")
# YAML takes these for numbers, though they are as likely to be a postcode, a telephone number or an id.
_OTHER_NUMBER = re.compile(
    r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
    r"|0o[0-7]+|0x[0-9a-fA-F]+|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)


class Value(NamedTuple):
    """One of the YAML parser's nodes, and where it is. An alias has the line of its anchor."""

    node: Any
    file: str
    path: Path

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    @property
    def is_list(self) -> bool:
        return bool(self.node.id == "sequence")

    @property
    def is_mapping(self) -> bool:
        return bool(self.node.id == "mapping")

    @property
    def is_empty(self) -> bool:
        """Whether nothing at all follows its key."""
        return self.node.value == "" and not self.node.style

    def error(self, problem: str) -> BadInput:
        """Make the error for a problem with it."""
        return Source(self.file, {self.path: self.line}).error(self.path, problem)

    def members(self, known: Collection[str] | None = None) -> dict[str, "Value"]:
        """Read it as a mapping. If the keys that it may have are given, any other is an error."""
        choices = f", with keys among: {', '.join(known)}" if known else ""
        if not self.is_mapping:
            raise self.error(f"expected a mapping{choices}.")
        members = {}
        for key_node, value_node in self.node.value:
            key = self._replace(node=key_node)
            name = key._spelling()
            if known is not None and name not in known:
                hint = suggest_if_close(name, known) or f" The keys here are: {', '.join(known) or 'none'}."
                raise key.error(f"unknown key {name!r}.{hint}")
            member = Value(node=value_node, file=self.file, path=(*self.path, name))
            if member.is_empty:
                # The parser places nothing where the next key starts.
                value_node.start_mark = key_node.start_mark
            members[name] = member
        return members

    def flattened(self) -> Iterator["Value"]:
        """Yield the items of a list, and those of the lists in it. Anything else stands for a list of one."""
        if not self.is_list:
            yield self
            return
        for node in self.node.value:
            yield from self._replace(node=node).flattened()

    def read(self, kind: Any = str) -> Any:
        """Read it as one value of a type, as any other key of a policy is read."""
        if self.is_list or self.is_mapping:
            raise self.error("expected one value, not a list or a mapping.")
        if self.is_empty:
            raise self.error("this key has no value. Give one, or remove the key.")
        try:
            return read_scalar(kind, self._spelling())
        except ValueError as error:
            raise self.error(str(error)) from None

    def data(self) -> Any:
        """Read it as JSON. Without quotes, a plain number, `true`, `false` and `null` are not text."""
        if self.is_mapping:
            return {name: member.data() for name, member in self.members().items()}
        if self.is_list:
            return [self._replace(node=node).data() for node in self.node.value]
        if self.is_empty:
            raise self.error('there is no value here. Write null or "", or quote a text that has a # or a comma.')
        text = self._spelling()
        if self.node.style:
            return text
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if not _OTHER_NUMBER.fullmatch(text):
            return text
        number = _plain_number(text)
        if number is None or self.node.tag.endswith(":str"):
            raise self.error(f'{text} may be a number or a text. Quote it, as "{text}", or write it as 7 or 0.5 is.')
        return number

    def _spelling(self) -> str:
        # JSON escapes an emoji as two halves, which this joins.
        return str(self.node.value).encode("utf-16", "surrogatepass").decode("utf-16")


def _plain_number(text: str) -> int | float | None:
    """Read a number that is spelt in the usual way, and loses no digit."""
    plain = _PLAIN_NUMBER.fullmatch(text)
    if plain is None:
        return None
    with suppress(ValueError):
        number = float(text) if plain["fraction"] else int(text)
        if Decimal(repr(number)) == Decimal(text):
            return number
    return None
