"""What an arrow must meet to be stored: it fits the axes of its purposes, and a composite agrees with its chain."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise

from rightful.algebra.arrows.model import Arrow, compose
from rightful.algebra.arrows.policy import check_rule
from rightful.algebra.purposes.model import Axis
from rightful.algebra.registry import declared
from rightful.core.errors import BadInput, suggest
from rightful.ledger.transaction import Transaction

BAD_ARROW = "bad-arrow"
"""The code of every error here. Its fields `arrow` and `key` let the service find the line in the user's file."""


def check_arrow(transaction: Transaction, arrow: Arrow, others: Mapping[str, Arrow]) -> None:
    """Raise BadInput unless an arrow may join the others, which are the stored ones by name."""
    if arrow.name in others:
        raise _fault(arrow, "", f"it is already declared otherwise. First run: rightful arrows remove {arrow.name}")
    source_axes = _axes_of(transaction, arrow, key="from", purpose=arrow.source_purpose)
    target_axes = _axes_of(transaction, arrow, key="to", purpose=arrow.target_purpose)
    if arrow.source_purpose == arrow.target_purpose:
        raise _fault(arrow, "to", "an arrow leads to another purpose, or another version.")
    _check_axes(arrow, source_axes=source_axes, target_axes=target_axes)
    _check_policy(arrow, source_axes=source_axes)
    _check_no_twin(arrow, others)
    if arrow.via is not None:
        _check_composite(arrow, others)
    elif not arrow.reason or not arrow.reason.strip():
        raise _fault(arrow, "", "a direct arrow needs a `reason`.")


def _fault(arrow: Arrow, key: str, problem: str) -> BadInput:
    return BadInput(BAD_ARROW, problem, arrow=arrow.name, key=key)


def _axes_of(transaction: Transaction, arrow: Arrow, *, key: str, purpose: str) -> Mapping[str, Axis]:
    try:
        return declared(transaction, purpose).meaning.axes
    except BadInput:
        problem = f"no purpose {purpose!r} is declared. Write NAME@VERSION, and list its file under `purposes`."
        raise _fault(arrow, key, problem) from None


def _check_axes(arrow: Arrow, *, source_axes: Mapping[str, Axis], target_axes: Mapping[str, Axis]) -> None:
    if sorted([*arrow.axes, *arrow.defaults]) != sorted(target_axes):
        problem = f"give each axis of the target once, under `axes` or `defaults`: {', '.join(target_axes)}."
        raise _fault(arrow, "axes", problem)
    for mapped in arrow.axes.values():
        if mapped.source_axis not in source_axes:
            hint = suggest(mapped.source_axis, source_axes)
            raise _fault(arrow, "axes", f"the source has no axis {mapped.source_axis!r}.{hint}")


def _check_policy(arrow: Arrow, *, source_axes: Mapping[str, Axis]) -> None:
    if arrow.when is None:
        return
    try:
        check_rule(arrow.when, source_axes=source_axes)
    except ValueError as error:
        raise _fault(arrow, "when", str(error)) from None


def _check_no_twin(arrow: Arrow, others: Mapping[str, Arrow]) -> None:
    """Check that no other arrow joins the same purposes in the same way."""
    for other in others.values():
        same_ends = other.source_purpose == arrow.source_purpose and other.target_purpose == arrow.target_purpose
        if same_ends and other.via == arrow.via:
            role = "composite of that chain" if arrow.via else "direct arrow"
            raise _fault(arrow, "", f"{other.name} is already the {role}.")


def _check_composite(arrow: Arrow, others: Mapping[str, Arrow]) -> None:
    for name in arrow.chain:
        if name not in others:
            raise _fault(arrow, "via", f"no arrow {name!r} is declared.{suggest(name, others)}")
    chain = [others[name] for name in arrow.chain]
    if len(chain) < 2 or not _joins_ends_of(arrow, chain):
        problem = f"these are not two or more arrows that lead from {arrow.source_purpose} to {arrow.target_purpose}."
        raise _fault(arrow, "via", problem)

    own_lines = arrow.lines()
    chained_lines = reduce(compose, [link.lines() for link in chain])
    for axis, line in chained_lines.items():
        if own_lines[axis] != line:
            problem = f"its chain gives {axis} as {line}. Agree with it, or drop `via` and give a `reason`."
            raise _fault(arrow, "axes", problem)


def _joins_ends_of(arrow: Arrow, chain: Sequence[Arrow]) -> bool:
    if chain[0].source_purpose != arrow.source_purpose or chain[-1].target_purpose != arrow.target_purpose:
        return False
    return all(first.target_purpose == second.source_purpose for first, second in pairwise(chain))
