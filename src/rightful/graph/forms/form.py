"""The form of an entry: its outline, which of its references are equal, and what the shapes observe of its literals.

A form holds names of classes and properties, positions and truth values, and never a value of the entry.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeAlias

from rightful.graph.forms.outlines import Outline, take_apart
from rightful.graph.forms.plans import Plan
from rightful.graph.forms.readings import InDoubt, equalities
from rightful.graph.forms.twins import without_surplus_twins

PlanOf: TypeAlias = Callable[[Outline], Plan | None]
"""Gives what `make_plan` does for an outline under some shapes, from a cache."""

_LONGEST_OUTLINE = 16_000


class Form(NamedTuple):
    """The form of one entry.

    Attributes:
        key: It is equal for two entries only if the shapes cannot tell them apart. Its `repr` is the same anywhere.
        minted: The names of the entry's records.
        cited: The records of other entries that it cites, as `TRANSACTION/Name`.
    """

    key: Hashable
    minted: set[str]
    cited: list[str]


def form_of(transaction: str, body: str, plan_of: PlanOf) -> Form | None:
    """Give the form of an entry's stored text, or None if the engine must see the entry itself."""
    outline, literals, cited = take_apart(body)
    # An entry that cites itself in full has two spellings for one record.
    if len(outline.text) > _LONGEST_OUTLINE or transaction in body or not _is_unicode(body):
        return None

    references = equalities(cited)
    shorter_outline, fewer_references = without_surplus_twins(outline, references)
    plan = plan_of(shorter_outline)
    if plan is not None and plan.counts_twins:
        plan = plan_of(outline)
    else:
        references = fewer_references
    if plan is None:
        return None

    try:
        return Form((plan.digest, references, plan.observe(body, literals)), plan.minted, cited)
    except InDoubt:
        return None


def _is_unicode(text: str) -> bool:
    """Say whether a text is free of lone surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
