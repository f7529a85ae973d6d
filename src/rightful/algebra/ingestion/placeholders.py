"""What people and programs write in a cell that has no name to give.

Words that are also real names are left out: `NA` is a region, `None` a town, and `Null`, `Nan` and `Nil` are people.
"""

import re

_PLACEHOLDER = re.compile(
    r"""
    \#[¡¿]?[^\W\d_][\w/ ]*[!?]                  # a spreadsheet's error, in any language: #REF!, #DIV/0!, #¿NOMBRE?
    | \#(N/[ABD]|NV|Н/Д|GETTING_DATA) | Err:\d{3}  # those that end otherwise
    | [-\u2010-\u2015\u2212]+ | \?+ | \#{3,}    # dashes, question marks, or a column that was too narrow
    | null | NULL | nan | NaN | NaT | undefined | \\N
    | (?i: \#?n/a | n\.a\. | [(<\[] (na|n/a|null|none|nil|blank|empty) [)>\]] )
    """,  # noqa: RUF001
    re.VERBOSE,
)


def is_placeholder(name: str) -> bool:
    """Tell whether a name is a spreadsheet's error value, or evidently stands for a missing one."""
    return _PLACEHOLDER.fullmatch(name) is not None
