"""What the finders of credentials share.

Every repetition in their patterns is possessive or bounded, or cannot pass the place where the next match would start.
That is what keeps the time linear.
"""

import re
from functools import cache
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]

# Each alternative captures the value without its quotes. A quote that is followed by a space closes a text.
QUOTED = (
    r'''(?:"""([^"]++)"""'''
    r"""|\\++"((?:[^"\\\n]|\\++(?!"))*+)"""
    r"""|"(?!\s)((?:[^"\\\n]|\\.)*+)(?:"|\\?\Z)"""
    r"""|'(?!\s)((?:[^'\n]|'')*+)(?:'|\Z))"""
)
VALUE = rf"""(?:{QUOTED}|([^\s"'`;&|<>]++))"""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern when it is first needed. The hook starts for every call, and most calls need none."""
    return re.compile(pattern)


def captured(match: re.Match[str]) -> Span:
    """Give the span of the last group that matched, which is where each pattern has the credential."""
    return match.span(match.lastindex or 0)
