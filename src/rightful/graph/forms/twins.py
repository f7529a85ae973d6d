"""Twins: cited records of one class that an entry names just once, all as values of the same property of one record.

The blocks of a window are twins. Nothing tells one from another, so shapes can only count them, and most stop at two:
`sh:maxCount 1` and a query that compares a pair see no difference between two twins and twenty. An outline without the
surplus therefore serves for windows of every length. A shape that counts further has the observation `count`.
"""

import sys
from collections import Counter
from functools import lru_cache

from rightful.graph.forms.outlines import CITED, Outline
from rightful.graph.forms.readings import equalities

TWINS_KEPT = 2


@lru_cache(maxsize=2048)
def without_surplus_twins(outline: Outline, references: tuple[int, ...]) -> tuple[Outline, tuple[int, ...]]:
    """Leave out all but the first twins of each list, from an outline and from the equalities of its references."""
    # The name of each reference's class alternates with the text between them.
    *pieces, end = outline.text.split(CITED)
    if len(pieces) != 2 * len(references):
        return outline, references

    mentions = Counter(references)
    twins: dict[str, int] = {}
    kept_text = []
    kept_references = []
    for before, class_name, reference in zip(pieces[::2], pieces[1::2], references, strict=True):
        if ";" in before:
            twins = {}
        if mentions[reference] == 1:
            twins[class_name] = twins.get(class_name, 0) + 1
            if twins[class_name] > TWINS_KEPT and before == ",":
                continue
        kept_text.append(f"{before}{CITED}{class_name}{CITED}")
        kept_references.append(reference)

    text = sys.intern("".join([*kept_text, end]))
    return outline._replace(text=text, cited_count=len(kept_references)), equalities(kept_references)
