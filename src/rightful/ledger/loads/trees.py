"""Sorted lines as a tree of parts, each of which is an entry. The tree never changes, so it needs no rebalancing.

A leaf holds lines. A branch holds its children, each with a key that is above all the lines before that child, and not
above any of its own.
"""

import os
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.ledger.loads.commands import PART, PartContent
from rightful.ledger.view import View

LEAF_CHARACTERS = 32_000
FAN_OUT = 256
_PARTS_IN_A_COMMIT = 64
_PARTS_CACHED = 512

WriteParts = Callable[[list[PartContent]], list[Iri]]
"""Commits some parts together, and returns their records."""


class _Child(NamedTuple):
    key: str
    part: Iri


def write_tree(lines: Iterable[str], write: WriteParts) -> Iri:
    """Write lines that are sorted and end in a line break, and return the root."""
    level = _write_level(_leaves(lines), write)
    while len(level) > 1:
        level = _write_level(_branches(level), write)
    return level[0].part


def _write_level(parts: Iterator[tuple[str, PartContent]], write: WriteParts) -> list[_Child]:
    level: list[_Child] = []
    while batch := list(islice(parts, _PARTS_IN_A_COMMIT)):
        written = write([content for _, content in batch])
        level += [_Child(key, part) for (key, _), part in zip(batch, written, strict=True)]
    return level


def _leaves(lines: Iterable[str]) -> Iterator[tuple[str, PartContent]]:
    """Yield each leaf after its key. With no lines there is one, which is empty."""
    key = ""
    held: list[str] = []
    size = 0
    for line in lines:
        if size >= LEAF_CHARACTERS:
            yield key, PartContent(lines="".join(held))
            key = line[: len(os.path.commonprefix([held[-1], line])) + 1]  # noqa: RUF071 (these are no paths)
            held = []
            size = 0
        held.append(line)
        size += len(line)
    yield key, PartContent(lines="".join(held))


def _branches(level: list[_Child]) -> Iterator[tuple[str, PartContent]]:
    for start in range(0, len(level), FAN_OUT):
        children = level[start : start + FAN_OUT]
        content = PartContent(keys=[child.key for child in children], parts=[child.part for child in children])
        yield children[0].key, content


def lines_starting(view: View, root: Iri, start: str) -> Iterator[str]:
    """Yield the lines that have a start, in order and without their line breaks. Each part is read when it is reached.

    Raises:
        Damaged: A part is missing, or is not as it was written.
    """
    part = _cached_part(view, root)
    if "lines" in part:
        yield from _lines_in(part["lines"], start)
        return
    keys = part["keys"]
    for position in range(max(bisect_right(keys, start) - 1, 0), len(keys)):
        if keys[position] > start and not keys[position].startswith(start):
            return
        yield from lines_starting(view, Iri(part["parts"][position]), start)


def _lines_in(text: str, start: str) -> Iterator[str]:
    position = 0 if text.startswith(start) else text.find(f"\n{start}") + 1
    while position < len(text) and text.startswith(start, position):
        end = text.index("\n", position)
        yield text[position:end]
        position = end + 1


def leaves_of(view: View, root: Iri) -> Iterator[str]:
    """Yield the text of every leaf, in order. This passes the cache by, since each is read once."""
    content = view.command_of(root).content
    if "lines" in content:
        yield content["lines"]
        return
    for part in content["parts"]:
        yield from leaves_of(view, Iri(part))


def _cached_part(view: View, iri: Iri) -> PartContent:
    # Parts are large, so they share one place in the cache, with a bound of their own.
    parts: OrderedDict[Iri, PartContent] = view.cache.get(PartContent, lambda _: OrderedDict())
    if iri in parts:
        parts.move_to_end(iri)
        return parts[iri]
    command = view.command_of(iri)
    assert PART.matches(command), "a tree holds only parts"
    parts[iri] = command.content
    if len(parts) > _PARTS_CACHED:
        parts.popitem(last=False)
    return command.content
