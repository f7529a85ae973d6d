"""The layout of a table of decisions: its columns, its names for actions, and the terms of the comparison."""

import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from rightful.algebra.purposes.checks import check_time_column
from rightful.algebra.purposes.loading import join_time_columns
from rightful.algebra.purposes.model import Field, Match, TimeColumn
from rightful.core.spelling import loose
from rightful.core.text_files import read_text
from rightful.ledger.declarations.table import Declaration, Source
from rightful.ledger.declarations.trees import build
from rightful.ledger.declarations.yaml_reader import yaml_tree


@dataclass(frozen=True, kw_only=True)
class Layout(Declaration):
    """How to read a table of decisions, and which of the purposes' actions to hold against it."""

    TYPE = "layout"

    entity: str = "entity"
    time: TimeColumn = field(default_factory=lambda: TimeColumn(column="time"))
    action: str = "action"
    arguments: Mapping[str, Field] = field(default_factory=dict)
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    rows_at: str | None = None
    actions: Mapping[str, Match] = field(default_factory=dict)
    """For an action of the purposes, what the table calls it."""
    only: tuple[str, ...] = ()
    """The actions to compare, if not all."""
    purpose: str | None = None
    """The purpose whose actions to compare, as NAME or NAME@VERSION, if not all."""
    tolerance: timedelta | None = None

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {loose(written): name for name, match in self.actions.items() for written in match.one_of}

    def action_called(self, written: str) -> str:
        """Return the action that a name in the table stands for."""
        return self._renamed.get(loose(written), written)

    def compares_action(self, action: str) -> bool:
        """Say whether an action is part of the comparison."""
        return not self.only or loose(action) in map(loose, self.only)

    def compares_purpose(self, key: str) -> bool:
        """Say whether the actions of a version of a purpose are part of the comparison."""
        return self.purpose in (None, key, key.partition("@")[0])


def load_layout(layout: str | os.PathLike[str] | Mapping[str, Any] | None) -> Layout:
    """Read and check a layout, from a YAML file or from a mapping of the same keys. With neither, give the default."""
    tree: Any = {}
    source = Source("the layout", {})
    if isinstance(layout, Mapping):
        tree = deepcopy(dict(layout))
    elif layout is not None:
        tree, source = yaml_tree(read_text(Path(layout)), str(layout))
    join_time_columns(tree)
    loaded = build(Layout, tree, source)
    check_time_column(loaded.time)
    _check_one_action_for_each_name(loaded)
    return loaded


def _check_one_action_for_each_name(layout: Layout) -> None:
    for name, match in layout.actions.items():
        for written in match.one_of:
            other = layout.action_called(written)
            if other != name:
                raise match.error("", f"{written!r} is listed under {other} too. List it under one action.")
