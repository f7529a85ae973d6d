"""Taking credentials out of what is stored."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "[redacted]"
_NAMES = re.compile(r"passw(or)?d|secret|api.?key|authorization|cookie|credential|private.?key|(?<![a-z])token$", re.I)
_VALUES = re.compile(r"(?i:bearer|basic) [\w.~+/=-]{16,}|\b(?:sk-|gh[pousr]_|xox[abp]-|AKIA)[\w-]{16,}")


def redacted(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: HIDDEN if _NAMES.search(key) else redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [redacted(each) for each in value]
    return _VALUES.sub(HIDDEN, value) if isinstance(value, str) else value
