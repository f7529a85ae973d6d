"""The columns of a table, whatever its format, and what makes a header unusable."""

from collections import Counter
from collections.abc import Collection, Sequence
from json.encoder import encode_basestring

from rightful.core.errors import BadInput
from rightful.core.redaction import may_name_a_secret
from rightful.core.spelling import loose, quote

HEADER_LINES = 100
"""How far down a file its header may be."""
SAMPLE_ROWS = 200
"""How many rows are searched for the decimal mark."""

_COLUMNS_IN_ERROR = 20


class Columns:
    """The columns that one header row declares.

    Attributes:
        names: A distinct name for each column, even one whose title is blank or repeated.
        secret_positions: The positions of the columns that may hold credentials.
        json_template: A row as a JSON object, with `%s` for each cell. Filling it is faster than `json.dumps`.
    """

    def __init__(self, cells: Sequence[str]) -> None:
        titles = [cell.strip() for cell in cells]
        while len(titles) > 1 and not titles[-1]:
            titles.pop()
        self._loose_titles = sorted(loose(title) for title in titles if title)
        self._lowercase_titles = {title.lower() for title in titles}
        self.names = distinct_names(titles)
        self.secret_positions = [position for position, name in enumerate(self.names) if may_name_a_secret(name)]
        members = [encode_basestring(name).replace("%", "%%") + ":%s" for name in self.names]
        self.json_template = "{" + ",".join(members) + "}"

    def are_repeated_by(self, cells: list[str]) -> bool:
        """Tell whether a row is this header again, in any order."""
        if cells[0].strip().lower() not in self._lowercase_titles:
            return False  # This cheap test settles nearly every row.
        loose_cells = [loose(cell) for cell in cells]
        return sorted(cell for cell in loose_cells if cell) == self._loose_titles

    def fit(self, cells: list[str]) -> bool:
        """Tell whether a row has a cell for each column, and only blank cells beyond them."""
        width = len(self.names)
        if len(cells) > width:
            return are_blank(cells[width:])
        return len(cells) == width


def distinct_names(titles: list[str]) -> tuple[str, ...]:
    """Name each column, even one whose title is blank or repeated."""
    names = []
    taken = set()
    for position, title in enumerate(titles, 1):
        name = title or f"column {position}"
        while name in taken:
            name += f" ({position})"
        names.append(name)
        taken.add(name)
    return tuple(names)


def are_blank(cells: list[str]) -> bool:
    """Tell whether cells hold nothing but white space."""
    return not "".join(cells).strip()


def refuse_repeated_columns(source: str, *, titles: Sequence[str], wanted: Collection[str], line: int | None) -> None:
    """Raise BadInput if two columns have the same title, and its loose form is wanted. `line` is the header's."""
    place = source if line is None else f"{source}, line {line}"
    for name, count in Counter(titles).items():
        if count > 1 and loose(name) in wanted:
            message = f"{place}: {count} columns are named {quote(name)}. Rename all but one."
            raise BadInput("repeated-column", message, file=source, line=line)


def no_columns_error(source: str, *, titles: Sequence[str], columns: Collection[str], line: int | None) -> BadInput:
    """Make the error for a table that has none of `columns`. `line` is the one most like a header, if it has lines."""
    found = list(titles[:_COLUMNS_IN_ERROR])
    wanted = sorted(columns)
    listed = ", ".join(map(quote, found))
    if line is None:
        advice = f"It has {listed or 'no columns'}. Make the names in the table and in the purpose agree."
    else:
        advice = f"Line {line} has {listed}. Add a header row, or make the names in the file and in the purpose agree."
    message = f"{source} has none of the columns that the purpose reads: {', '.join(map(quote, wanted))}. {advice}"
    return BadInput("no-columns", message, file=source, found=found, wanted=wanted)
