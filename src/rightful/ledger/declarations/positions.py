"""Where each character of a text stands in its YAML file, whichever way the text was quoted or folded."""

import re
from typing import NamedTuple

_ANCHOR_OR_TAG = r"(?:[&!]\S*(?:\s+#.*)*\s+)*"
_OPENING = {
    None: "",
    "'": "'",
    '"': '"',
    "|": ".*",
    ">": ".*",
}
# YAML changes only white space and escapes, so the other characters of a text and of its spelling pair off in order.
_VISIBLE = {
    "'": r"(?P<visible>''|\S)",
    '"': r"\\[\snrtfv_NLP]|(?P<visible>\\(?:x..|u[dD][89abAB]..\\u....|u....|U........|.)|\S)",
}


class Position(NamedTuple):
    """A line and a column, both counted from 1."""

    line: int
    column: int


class WrittenText(NamedTuple):
    """A text, and how its file spells it."""

    text: str
    spelling: str
    style: str | None
    """Its quote, or the sign of its block, or None if it is plain."""
    start: Position

    def position(self, offset: int) -> Position:
        """Find the first visible character at or after an offset in the text, or else the end of the text."""
        opening = re.match(_ANCHOR_OR_TAG + _OPENING[self.style], self.spelling)
        pattern = re.compile(_VISIBLE.get(self.style or "", r"(?P<visible>\S)"))
        found = pattern.finditer(self.spelling, opening.end() if opening else 0)
        starts = [character.start() for character in found if character["visible"]] or [0]
        visible_before = len("".join(self.text[:offset].split()))
        before = self.spelling[: starts[min(visible_before, len(starts) - 1)]]
        if "\n" not in before:
            return Position(self.start.line, self.start.column + len(before))
        return Position(self.start.line + before.count("\n"), len(before) - before.rindex("\n"))
