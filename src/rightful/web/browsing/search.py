"""What a search means: each of its words is somewhere in a row, whatever their order, case or Unicode form."""

import unicodedata
from collections.abc import Iterator

_AROUND_WORDS = "\"'“”,:;{}[]"
"""What comes along with a word that is copied from a call's arguments."""


def searchable(text: str) -> str:
    """Put a text into the form in which it is compared. `MÜLLER` and `Müller` are then one, composed or not."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFKC", folded)  # Folding can undo the first normalization.


def words_of(search: str) -> list[str]:
    """Split a search into its distinct words, in the form in which they are compared."""
    words = [word.strip(_AROUND_WORDS) or word for word in searchable(search).split()]
    return list(dict.fromkeys(words))


def texts_in(value: object) -> Iterator[str]:
    """Yield the keys and the plain values of some JSON, as a person would type them: with no escapes."""
    pending = [value]
    while pending:
        match pending.pop():
            case dict() as members:
                yield from members
                pending += members.values()
            case list() as items:
                pending += items
            case None:
                yield "null"
            case plain:
                yield str(plain)
