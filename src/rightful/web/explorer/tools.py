"""The page with the audit of the tools that `serve --tools` names, and what the store knows of tools."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response

from rightful.harness.audit.findings import HARM_RULES, SETUP_RULES
from rightful.harness.audit.report import HarnessAudit
from rightful.harness.audit.summary import harm_label, headline, summarize
from rightful.harness.grades import COUPLINGS, SURFACES, Grade
from rightful.harness.tools import TOP_LEVEL, TRANSITIONS
from rightful.web.access import Reader
from rightful.web.browsing.tool_use import ToolUse, tool_use
from rightful.web.explorer.paging import Cursor, Key, PageCursor, Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 20


class _Table(NamedTuple):
    """One page of one table of recorded use. Its name tells which table an address's cursor is for."""

    name: str
    question: str
    paging: Paging[Any]


@router.get("/tools")
def show_tools(request: Request, _: Reader, service: Served, cursor: PageCursor, table: str = "") -> Response:
    """Show the audit, if the server has files to audit, and the recorded use of tools."""
    tables = _tables(tool_use(service.ledger.session), cursors={table: cursor})
    if not service.settings.tools:
        return page(request, "tools.html", audit=None, tables=tables)

    audit = service.ledger.harness.audit(*service.settings.tools)  # On each visit, so that the page follows the files.
    return page(
        request,
        "tools.html",
        audit=audit,
        tables=tables,
        files=_short_paths({tool.source for tool in audit.tools}),
        summary=summarize(audit),
        lattice=_lattice(),
        placed=_occupants_by_grade(audit),
        top=TOP_LEVEL,
        transitions=TRANSITIONS,
        rules=SETUP_RULES,
        harm_rules=HARM_RULES,
        headline=headline(audit),
        harm_label=harm_label,
    )


def _tables(use: ToolUse, *, cursors: dict[str, Cursor]) -> list[_Table]:
    """Sort and page each table that has any row."""
    tables = []

    def add(name: str, question: str, rows: Sequence[Any], key: Callable[[Any], Key]) -> None:
        if rows:
            tables.append(_Table(name, question, Paging(rows, cursors.get(name, Cursor()), key=key, size=PER_PAGE)))

    add("used", "Which tools did the recorded runs call?", use.tools, lambda row: (-row.calls, row.tool))
    add("runs", "Which runs were recorded?", use.runs, lambda row: (row.run, row.record))
    add("breaks", "Where do they depart from the protocol?", use.breaks, lambda row: (row.run, row.turn, row.record))
    add(
        "grants",
        "When was each tool granted or revoked?",
        use.changes,
        lambda row: (row.conversation, row.time, row.tool, row.record),
    )
    return tables


def _short_paths(paths: set[str]) -> dict[str, str]:
    """Shorten each path to its file's name, with as many folders as it takes to tell it from the others."""
    shortened = {}
    for path in paths:
        parts = PurePath(path).parts
        others = [PurePath(other).parts for other in paths - {path}]
        count = 1
        while count < len(parts) and any(other[-count:] == parts[-count:] for other in others):
            count += 1
        shortened[path] = str(PurePath(*parts[-count:]))
    return shortened


def _lattice() -> list[list[Grade]]:
    """Arrange every grade in rows, from the top of the drawing down."""
    rows = []
    for surface in reversed(SURFACES):
        rows.append([Grade(coupling, surface) for coupling in COUPLINGS])
    return rows


def _occupants_by_grade(audit: HarnessAudit) -> dict[Grade, list[tuple[str, str]]]:
    """Return the kind and the name of whatever has each grade. A grade that nothing has gives an empty list."""
    occupants: defaultdict[Grade, list[tuple[str, str]]] = defaultdict(list)
    occupants[audit.harness].append(("harness", "the harness"))
    for agent in audit.agents:
        occupants[agent.grade].append(("agent", agent.name))
        if agent.interface != agent.grade:
            occupants[agent.interface].append(("interface", agent.name))
    return occupants
