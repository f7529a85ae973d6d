"""Noticing an optional field for which an input has no column, since no row is refused for that."""

from dataclasses import dataclass, field

from rightful.algebra.cells import columns_of
from rightful.algebra.purposes.model import EventType
from rightful.core.errors import suggest_if_close
from rightful.core.rows import Row, lookup
from rightful.core.spelling import loose, quote

_MAX_KEYS = 200
"""How many of an input's other columns are kept, as candidates for what was meant."""


@dataclass
class _Search:
    """The search of one input for the columns of one type's optional fields."""

    source: str
    read: set[str]
    """The loose names of the columns that the type reads."""
    unseen: dict[str, str]
    """The column of each field that no row has had so far."""
    other_keys: set[str] = field(default_factory=set)


class AbsentColumns:
    """Looks for the optional fields' columns in the rows of each input.

    Attributes:
        notices: For each field that some input lacked, by its name, what to tell the user of the first such input.
    """

    def __init__(self) -> None:
        self.notices: dict[str, str] = {}
        self._searches: dict[str, _Search] = {}

    def look_in(self, row: Row, event_type: EventType) -> None:
        """Note which columns a row of some type has."""
        if event_type.name not in self._searches:
            fields = event_type.carried_fields
            optional = {name: spec.column or name for name, spec in fields.items() if spec.optional}
            read = {loose(column) for column in columns_of(event_type)}
            self._searches[event_type.name] = _Search(row.source, read=read, unseen=optional)
        search = self._searches[event_type.name]
        if not search.unseen:
            return
        search.unseen = {name: column for name, column in search.unseen.items() if not _has(row, column)}
        if len(search.other_keys) < _MAX_KEYS:
            search.other_keys.update(key for key in row.values if loose(key) not in search.read)

    def end_input(self) -> None:
        """Add a notice for each field that none of the input's rows had."""
        for search in self._searches.values():
            for name, column in search.unseen.items():
                self.notices.setdefault(name, _describe(search, name=name, column=column))
        self._searches.clear()


def _has(row: Row, column: str) -> bool:
    """Tell whether a row has a column, even an empty one."""
    if loose(column) in map(loose, row.values):
        return True
    try:
        return lookup(row.values, column) is not None
    except ValueError:
        return True  # It has several keys that are spelt much like the column.


def _describe(search: _Search, *, name: str, column: str) -> str:
    longer = sorted(key for key in search.other_keys if loose(column) in loose(key))
    if longer:
        hint = f" Did you mean {quote(longer[0])}?"
    else:
        hint = suggest_if_close(column, search.other_keys)
    return (
        f"{search.source} has no column {quote(column)}, so the optional field {name} is empty in all its rows.{hint}"
        " To read another column, set the field's `from` in a new version of the purpose."
    )
