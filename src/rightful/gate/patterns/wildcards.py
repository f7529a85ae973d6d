"""The one wildcard that patterns on commands and on paths share."""

import re
from fnmatch import fnmatchcase


def is_like(text: str, pattern: str) -> bool:
    """Say whether a text matches a pattern in which only `*` is special."""
    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))
