"""Sorting lines in bounded memory: each full run is sorted into a temporary file, and the runs are merged."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from tempfile import TemporaryFile
from typing import IO

RUN_CHARACTERS = 16_000_000


def temporary_lines(files: ExitStack) -> IO[str]:
    """Open a file that has no name, and in which only the byte 10 ends a line."""
    return files.enter_context(TemporaryFile("w+", encoding="utf-8", newline="\n"))


class Sorter:
    """Takes lines that end in a line break, and gives them back in order, each once."""

    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._runs: list[IO[str]] = []
        self._held: list[str] = []
        self._size = 0

    def add(self, lines: list[str]) -> None:
        """Take some more lines."""
        self._held += lines
        self._size += sum(map(len, lines))
        if self._size >= RUN_CHARACTERS:
            run = temporary_lines(self._files)
            run.writelines(self._take_held())
            run.seek(0)
            self._runs.append(run)

    def _take_held(self) -> list[str]:
        lines = self._held
        lines.sort()
        self._held = []
        self._size = 0
        return lines

    def in_order(self) -> Iterator[str]:
        """Yield all the lines. This can be done once."""
        runs: list[Iterable[str]] = [*self._runs, self._take_held()]
        return (line for line, _ in groupby(heapq.merge(*runs)))
