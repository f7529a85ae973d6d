"""Numbers such as `9,125`, whose comma may start the decimals or group the thousands.

JSON and comma-separated files write decimals with a point. But a number that they hold in quotes was formatted for
people, in a language that the format does not tell.
"""

import re
from collections.abc import Collection
from contextlib import suppress

from rightful.core.rows import Row, lookup

_MAY_HAVE_ONE = re.compile(r"\d[,\uff0c]\d{3}")
_AMBIGUOUS = re.compile(r"[\s(+\-\u2212\u2013]*(?!0)\d{1,3}[,\uff0c]\d{3}[\s)\-\u2212\u2013]*")
_GROUPED_TWICE = re.compile(r"[\s(+-]*\d{1,3}(,\d{2,3})+,\d{3}[\s)-]*")


def proves_grouping(cell: str) -> bool:
    """Tell whether a cell's commas can only group thousands, as those of `1,234,567` do."""
    return _GROUPED_TWICE.fullmatch(cell) is not None


def without_assumed_mark(row: Row, columns: Collection[str]) -> Row:
    """Return the row, with no decimal mark if one of these columns holds such a number."""
    if not _MAY_HAVE_ONE.search(row.text):
        return row
    for column in columns:
        with suppress(ValueError):  # Several keys are spelt like the column, which refuses the row later.
            cell = lookup(row.values, column)
            if isinstance(cell, str) and _AMBIGUOUS.fullmatch(cell):
                return row._replace(decimal=None)
    return row
