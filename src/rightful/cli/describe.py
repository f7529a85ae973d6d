"""`describe`."""

import shlex
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import IndexOption, JsonOption, StoreOption, open_ledger
from rightful.cli.output import progress_bar, say, say_json, say_table, tell
from rightful.cli.run import spell_store_option
from rightful.core.display import counted, printable, short
from rightful.core.iris import Iri
from rightful.graph.sparql.cells import cell

if TYPE_CHECKING:
    from rightful.graph.sparql.library import Query
    from rightful.ledger.rdf.describe.results import (
        DescribedClass,
        DescribedField,
        DescribedLoad,
        DescribedPurpose,
        DescribedTool,
        FieldGroup,
        StoreDescription,
    )

_WIDTH = 118
_WIDEST_CELL = 40
_DEFINITION_WIDTH = 76
_EMPTY = "This store has no records yet. Add some with `rightful demo`, `rightful run` or `rightful load`."
_FOLDED_CLASSES = {"declaration": "Declarations", "activity": "Activities", "part": "Parts of other records"}

# How much the overview shows, so that it fits a screen or two.
_PURPOSES = 2
_FIELDS = 8
_AXES = 4
_TOOLS = 8
_LOADS = 2
_CLASSES = 8
_FIRST_CLASSES = ("alg:Action", "gate:Judgement", "con:Contract", "mem:Belief", "har:RecordedCall")
"""What people come for. Next are the classes whose members can be current, and then the largest."""


def describe(
    term: Annotated[
        str | None,
        typer.Argument(metavar="[TERM]", help="A class, property, field, axis, purpose, tool or load to go into."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Leave nothing out, however long it gets.")] = False,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop if one count takes this long.")] = 60,
    store: StoreOption = None,
    index: IndexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what the store holds: its purposes, tools, loads and classes, with queries to start from.

    \b
    rightful describe
    rightful describe temp_c
    rightful describe alg:Action
    """
    from rightful.ledger.index.service import IndexBehind, lag_notice

    with open_ledger(store, index) as ledger:
        with progress_bar("Indexing") as progress, warnings.catch_warnings(action="ignore", category=IndexBehind):
            found = ledger.describe(term, timeout=timeout, progress=progress)
        if ledger.behind:
            tell(lag_notice(ledger.behind))
        options = spell_store_option(ledger, store)
    if index:
        options += f" --index {shlex.quote(index)}"

    if as_json:
        say_json(found)
    elif not found:
        say(_EMPTY)
    elif term is None and not everything:
        _Report(options).overview(found)
    else:
        _Report(options).in_full(found)


class _Report:
    """Writes a description. `options` ends each command that it suggests."""

    def __init__(self, options: str) -> None:
        self._options = options
        self._has_begun = False

    # The overview

    def overview(self, found: "StoreDescription") -> None:
        """Write a part of each section, and name what is left out."""
        purposes = sorted(found.purposes, key=lambda purpose: -sum(event.count for event in purpose.events))
        for purpose in purposes[:_PURPOSES]:
            self._purpose_in_brief(purpose)
        self._name_the_rest("purposes", [f"{rest.name}@{rest.version}" for rest in purposes[_PURPOSES:]])
        if found.tools:
            self._tools_in_brief(found.tools)
        for load in found.loads[:_LOADS]:
            self._load_in_brief(load)
        self._name_the_rest("loads", [f"{rest.name}@{rest.version}" for rest in found.loads[_LOADS:]])
        self._classes_in_brief(found.classes)
        self._heading(f"For more on any name above: rightful describe NAME{self._options}")

    def _purpose_in_brief(self, purpose: "DescribedPurpose") -> None:
        self._heading(_title_of(purpose))
        events = sorted(purpose.events, key=lambda event: -event.count)
        _say_names("  Rows of each event", _with_counts(events))
        fields = []
        for event in events:
            for field in event.fields:
                fields.append(replace(field, name=f"{field.name} of {event.name}") if len(events) > 1 else field)
        _say_fields(fields[:_FIELDS], "field", indent="  ")
        _say_names("  More fields", [field.name for field in fields[_FIELDS:]], lines=1)
        self._command(events[0].query, indent="  ")
        if purpose.signals:
            _say_fields(purpose.signals.fields[:_AXES], "axis", indent="  ")
            _say_names("  More axes", [axis.name for axis in purpose.signals.fields[_AXES:]], lines=1)
            self._command(purpose.signals.query, indent="  ")

    def _tools_in_brief(self, tools: Sequence["DescribedTool"]) -> None:
        self._heading("Tools")
        rows = []
        for tool in tools[:_TOOLS]:
            arguments = _outer_names([tool.arguments] if tool.arguments else [])
            results = _outer_names(tool.results)
            rows.append((f"  {_cut(tool.name)}", f"{tool.calls:,}", f"{tool.attempts:,}", arguments, results))
        say_table(("  tool", "calls", "let through", "arguments", "results"), rows)
        _say_names("  More tools", [tool.name for tool in tools[_TOOLS:]])
        if tools[0].arguments:
            self._command(tools[0].arguments.query, indent="  ")

    def _load_in_brief(self, load: "DescribedLoad") -> None:
        self._heading(f"Load {load.name}@{load.version}: {counted(load.triples, 'triple')}")
        _say_names("  Classes", _with_counts(load.classes))
        _say_names("  Properties", _with_counts(load.properties))
        queries = [described.query for described in load.classes] or [field.query for field in load.properties]
        if queries:
            self._command(queries[0], indent="  ")

    def _classes_in_brief(self, classes: Sequence["DescribedClass"]) -> None:
        self._heading("Classes")
        ordered = sorted(classes, key=_rank)
        main = [described for described in ordered if described.kind == "record"]
        _say_classes(main[:_CLASSES])
        _say_names("  More classes", _with_counts(main[_CLASSES:]), lines=3)
        for kind, title in _FOLDED_CLASSES.items():
            folded = [described for described in ordered if described.kind == kind]
            _say_names(f"  {title}", _with_counts(folded), lines=1)
        self._command((main or ordered)[0].query, indent="  ")

    def _name_the_rest(self, what: str, names: Sequence[str]) -> None:
        if names:
            say("")
            _say_names(f"More {what}", names)

    # In full

    def in_full(self, found: "StoreDescription") -> None:
        """Write all that was found."""
        for purpose in found.purposes:
            self._heading(_title_of(purpose))
            _say_paragraph(purpose.description)
            for event in purpose.events:
                self._group(f"Event {event.name}: {counted(event.count, 'row')}", event, "field")
            if purpose.signals:
                self._group(f"Axes: {counted(purpose.signals.count, 'signal')}", purpose.signals, "axis")
        for tool in found.tools:
            self._heading(f"Tool {tool.name}: {counted(tool.calls, 'call')}, {tool.attempts:,} let through")
            if tool.arguments:
                self._group("Arguments", tool.arguments, "field")
            for result in tool.results:
                self._group(f"Results as {result.name}: {result.count:,}", result, "field")
        for load in found.loads:
            self._load(load)
        for described in found.classes:
            title = f"Class {described.name}: {counted(described.count, 'member')}"
            if described.current is not None:
                title += f", {described.current:,} current"
            self._heading(title)
            _say_paragraph(described.definition)
            _say_fields(described.properties, "property", indent="  ")
            self._query(described.query, indent="  ")
        for field in found.properties:
            self._heading(f"Property {field.name}")
            _say_fields([field], "property", indent="  ")
            self._field(field, indent="  ")

    def _group(self, title: str, group: "FieldGroup", what: str) -> None:
        say(f"  {title}")
        _say_fields(group.fields, what)
        if group.cut:
            say("    There are more fields, which are rarer or lie deeper.")
        for field in group.fields:
            if field.commonest or len(group.fields) == 1:
                self._field(field, indent="    ")
        self._query(group.query, indent="    ")

    def _field(self, field: "DescribedField", *, indent: str) -> None:
        _say_paragraph(field.definition, indent=indent)
        if field.property:
            say(f"{indent}Evidence also has it as <{field.property}>, once for each version.")
        commonest = [f"{_quoted(found.value)} ({found.count:,})" for found in field.commonest]
        _say_names(f"{indent}Commonest", commonest)
        self._query(field.query, indent=indent)

    def _load(self, load: "DescribedLoad") -> None:
        self._heading(f"Load {load.name}@{load.version}: {counted(load.triples, 'triple')}")
        if load.classes:
            say_table(("  class", "members"), [(f"  {found.name}", f"{found.count:,}") for found in load.classes])
            self._query(load.classes[0].query, indent="  ")
        if load.properties:
            rows = [(f"  {field.name}", f"{field.count:,}") for field in load.properties]
            say_table(("  property", "triples"), rows)
            self._query(load.properties[0].query, indent="  ")

    # What both use

    def _heading(self, text: str) -> None:
        if self._has_begun:
            say("")
        self._has_begun = True
        say(text)

    def _query(self, query: "Query", *, indent: str) -> None:
        say(f"{indent}{query.question}")
        self._command(query, indent=indent)

    def _command(self, query: "Query", *, indent: str) -> None:
        say(f"{indent}$ rightful query {shlex.quote(query.text)}{self._options}")


def _rank(described: "DescribedClass") -> tuple[bool, bool, int]:
    return described.name not in _FIRST_CLASSES, described.current is None, -described.count


def _title_of(purpose: "DescribedPurpose") -> str:
    title = f"Purpose {purpose.name}@{purpose.version}"
    if purpose.other_versions:
        return f"{title}, in force in place of {', '.join(purpose.other_versions)}"
    return title


def _say_fields(fields: Sequence["DescribedField"], what: str, *, indent: str = "    ") -> None:
    rows = []
    for field in fields:
        rows.append((indent + field.name, field.type, f"{field.count:,}", _shown(field.least), _shown(field.greatest)))
    if rows:
        say_table((indent + what, "type", "count", "least", "greatest"), rows)


def _say_classes(classes: Sequence["DescribedClass"]) -> None:
    rows = []
    for described in classes:
        first_sentence, stop, _ = (described.definition or "").partition(". ")
        first_line, *more_lines = textwrap.wrap(first_sentence + stop, _DEFINITION_WIDTH) or [""]
        current = None if described.current is None else f"{described.current:,}"
        rows.append((f"  {described.name}", f"{described.count:,}", current, first_line))
        rows += [("", "", None, line) for line in more_lines]
    if rows:
        say_table(("  class", "records", "current", "definition"), rows)


def _say_names(title: str, names: Sequence[str], *, lines: int = 2) -> None:
    """Write as many names as fit in some lines, and say how many do not."""
    if not names:
        return
    indent = " " * (len(title) - len(title.lstrip()) + 2)
    written = [f"{title}:"]
    for position, name in enumerate(names):
        item = f" {_cut(name, _WIDTH // 2)},"
        is_last_line = len(written) == lines
        room = _WIDTH - len(written[-1])
        if is_last_line and len(item) > room - len(" and 100 more"):
            written[-1] += f" and {len(names) - position:,} more"
            break
        if len(item) > room:
            written.append(indent + item.lstrip())
        else:
            written[-1] += item
    written[-1] = written[-1].removesuffix(",")
    say(*written)


def _say_paragraph(text: str | None, *, indent: str = "  ") -> None:
    say(*textwrap.wrap(text or "", _WIDTH, initial_indent=indent, subsequent_indent=indent))


def _with_counts(found: Sequence["DescribedClass | DescribedField | FieldGroup"]) -> list[str]:
    return [f"{described.name} ({described.count:,})" for described in found]


def _outer_names(groups: Sequence["FieldGroup"]) -> str:
    """Name the fields of some groups, without those that are nested in others."""
    names: list[str] = []
    for group in groups:
        for field in group.fields:
            if not field.name.startswith(tuple(name + mark for name in names for mark in ".[")):
                names.append(field.name)
    return _cut(", ".join(dict.fromkeys(names)))


def _quoted(value: object) -> str:
    """Show a value in a list, where a text may hold a comma or look like a number."""
    if type(value) is str:
        return f'"{_shown(value)}"'
    return _shown(value)


def _shown(value: object) -> str:
    if isinstance(value, Iri):
        return _cut(short(value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return _cut(cell(value))


def _cut(text: str, width: int = _WIDEST_CELL) -> str:
    shown = printable(text)
    if len(shown) <= width:
        return shown
    return shown[: width - 1] + "…"
