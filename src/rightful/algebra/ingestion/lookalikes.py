"""Finding a known name from which a new one differs only by case, width or punctuation.

Such a name is never merged with the known one, since `1.5` and `1-5` may be two things. Its rows are refused until the
user says which it is.

Nothing is stored for this. The journal's names are walked as a trie, down only those characters that could spell
the new name. So the cost follows the name's length and not the number of entities, whichever release registered them.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache, partial

import apsw

from rightful.algebra import registry
from rightful.journal.subject_names import any_name_between
from rightful.ledger.view import View

_END_OF_ASCII = 0x80
_END_OF_BASIC_PLANE = 0x10000
_LAST_CHARACTER = 0x10FFFF
_SURROGATES = range(0xD800, 0xE000)
_LONGEST_FOLD = 18  # That of U+FDFA.
_MINUS_SIGN = "\u2212"


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    """Return what a character counts as: itself without case or width, or nothing if it only separates."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(part for part in folded if not _separates(part))


def _separates(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "PZ" or category in ("Cc", "Cf") or character == _MINUS_SIGN


def likeness(name: str) -> str:
    """Return the form that look-alike names share. A break between digits counts, so `A1-1` is not like `A-11`."""
    parts: list[str] = []
    after_break = False
    for character in name:
        folded = _fold(character)
        if folded[:1].isdecimal() and after_break and parts and parts[-1][-1].isdecimal():
            parts.append(" ")
        if folded:
            parts.append(folded)
        after_break = not folded
    return "".join(parts)


class NewNames:
    """The names that rows have registered, which the store may not have yet. They spill to disk."""

    def __init__(self) -> None:
        self._database = apsw.Connection("")
        self._database.execute("CREATE TABLE names (likeness, name, PRIMARY KEY (likeness, name)) WITHOUT ROWID; BEGIN")

    def add(self, name: str) -> None:
        """Add a name that is not yet among them."""
        self._database.execute("INSERT INTO names VALUES (?, ?)", (likeness(name), name))

    def like(self, name: str) -> list[str]:
        """List those that look like a name, or are that name."""
        rows = self._database.execute("SELECT name FROM names WHERE likeness = ?", (likeness(name),))
        return [found for (found,) in rows]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self.like(name)

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self._database.execute("SELECT name FROM names"))

    def close(self) -> None:
        """Delete the temporary table."""
        self._database.close()


class Lookalikes:
    """Looks among the names and identifiers of one view's entities, and among some new names."""

    def __init__(self, view: View, new_names: NewNames) -> None:
        assert view.journal
        self._view = view
        self._new_names = new_names
        # The names in one batch tend to start alike, and so share most of their lookups.
        self._any_between = cache(partial(any_name_between, view.journal))

    def known_like(self, name: str) -> str | None:
        """Return the name of an entity that a name looks like, by that entity's name or one of its identifiers."""
        wanted = likeness(name)
        if not wanted:
            return None
        known = self._new_names.like(name)
        for subject in self._spellings(registry.IDENTITIES, rest=wanted.replace(" ", "")):
            identifier = subject.removeprefix(registry.IDENTITIES)
            if likeness(identifier) == wanted and (entity := registry.resolve(self._view, identifier)):
                known.append(entity.name)
        return min(known, default=None)

    def _spellings(self, prefix: str, *, rest: str) -> Iterator[str]:
        """Yield the names of subjects that start with `prefix`, and go on with characters that fold to `rest`."""
        if not rest:
            yield prefix
        unsearched = [range(_LAST_CHARACTER)]
        while unsearched:
            span = unsearched.pop()
            name = self._any_between(prefix + chr(span.start), prefix + chr(span.stop)) if span else None
            if name is None:
                continue
            character = name[len(prefix)]
            folded = _fold(character)
            if rest.startswith(folded):
                yield from self._spellings(prefix + character, rest=rest[len(folded) :])
            gap = _gap_around(ord(character), rest)
            unsearched += [range(span.start, gap.start), range(gap.stop, span.stop)]


def _gap_around(code_point: int, rest: str) -> range:
    """Return the code points around one, among which no other could go on to spell `rest`."""
    if code_point >= _END_OF_BASIC_PLANE:
        return range(code_point, code_point + 1)
    # The larger table takes a tenth of a second to make, so names in ASCII do without it.
    end = _END_OF_ASCII if code_point < _END_OF_ASCII else _END_OF_BASIC_PLANE
    by_fold = _code_points_by_fold(end)
    below = [-1]
    above = [end]
    for length in range(min(len(rest), _LONGEST_FOLD) + 1):
        candidates = by_fold.get(rest[:length], [])
        first_not_below = bisect_left(candidates, code_point)
        first_above = bisect_right(candidates, code_point)
        below += candidates[max(first_not_below - 1, 0) : first_not_below]
        above += candidates[first_above : first_above + 1]
    start = max(below) + 1
    if start in _SURROGATES:
        start = _SURROGATES.stop
    return range(start, min(above))


@cache
def _code_points_by_fold(end: int) -> dict[str, list[int]]:
    by_fold = defaultdict(list)
    for code_point in range(end):
        if code_point not in _SURROGATES:
            by_fold[_fold(chr(code_point))].append(code_point)
    return by_fold
