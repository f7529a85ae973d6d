"""`memory observe`, `claim`, `apply` and `retire`, which change a branch's beliefs, and `beliefs` and `search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.memory.common import BranchArgument, ClaimStatus, IdOption, ReasonOption, report_result
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import progress_bar, say, say_json, say_table, tell
from rightful.core.errors import BadInput
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful.memory.results import Belief


def observe(
    branch: BranchArgument,
    text: str,
    id: IdOption = None,
    time: Annotated[
        str | None, typer.Option(help="When it happened, with a zone. When it is recorded is kept anyway.")
    ] = None,
    source: Annotated[str | None, typer.Option(help="Where it was seen.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record what the actor itself saw.

    \b
      rightful memory observe reviewer "All 40 lookups matched" --id run-1
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).observe(text, id=id, time=time, source=source)
    report_result(result, as_json)


def claim(
    branch: BranchArgument,
    topic: str,
    scope: str,
    text: str,
    status: ClaimStatus = "hypothesis",
    grounds: Annotated[
        list[str] | None, typer.Option("--ground", help="An id, evidence, or a call for its result. Repeat it.")
    ] = None,
    revises: Annotated[str | None, typer.Option(metavar="ID", help="The current claim, which this replaces.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why it is revised.")] = None,
    id: IdOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """State or revise the claim on a topic, within a scope. The exit status is 1 if it is stale or lacks its grounds.

    \b
      rightful memory claim reviewer cache static-set "The cache is fresh" --status supported --ground run-1
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).claim(
            topic, scope, text=text, status=status, grounds=grounds, revises=revises, reason=reason, id=id
        )
    report_result(result, as_json)


def apply(
    branch: BranchArgument,
    file: Annotated[str, typer.Argument(help="Operations, as JSON Lines or a JSON list. - is standard input.")],
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply a batch of operations of any kind: all of them, or none.

    \b
      rightful memory apply reviewer operations.jsonl
    """
    operations = _read_operations(file)
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).apply(operations, by=by, key=key, source=f"{Path(file).name}, operation")
    report_result(result, as_json)


def _read_operations(file: str) -> list[dict[str, Any]]:
    from rightful.connectors.rows import read_rows

    operations = []
    for row in read_rows(file, ["op"]):
        if not row:
            continue
        if row.problem:
            raise BadInput("bad-operation", f"{row.source} line {row.line}: {row.problem}")
        # In CSV, a field that an operation does not have is an empty cell.
        operations.append({name: value for name, value in row.values.items() if value != ""})
    return operations


def retire(
    branch: BranchArgument, ground: str, reason: ReasonOption, store: StoreOption = None, as_json: JsonOption = False
) -> None:
    """Withdraw a ground from a branch and its later forks. The claims on it then need review.

    \b
      rightful memory retire reviewer run-1 --reason "It ran against the wrong build"
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).retire(ground, reason)
    report_result(result, as_json)


def beliefs(branch: BranchArgument, store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List a branch's current claims, and whether each can be applied.

    \b
      rightful memory beliefs reviewer
    """
    with open_ledger(store) as ledger:
        current = ledger.memory(branch).beliefs()
    if as_json:
        say_json(current)
        return
    rows = []
    for belief in current:
        record = Iri(belief.record).short
        text = _doubts_or_text(belief)
        rows.append((belief.topic, belief.scope, belief.status, belief.application, belief.id, record, text))
    say_table(("topic", "scope", "status", "application", "id", "record", "text, or doubts"), rows)


def search(
    branch: BranchArgument,
    text: Annotated[str, typer.Argument(help="Plain words, all of which must match.")],
    scope: Annotated[str | None, typer.Option(help="The scope at hand. Claims of any other do not apply.")] = None,
    limit: Annotated[int, typer.Option(help="The most claims to show.")] = 20,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find topics by the words of their claims, and show whether each current claim can be applied.

    \b
      rightful memory search reviewer "stale cache" --scope updates
    """
    with open_ledger(store) as ledger, progress_bar("Indexing") as progress:
        found = ledger.memory(branch).search(text, scope=scope, limit=limit, progress=progress)
    if as_json:
        say_json(found)
        return
    if not found.complete:
        tell("More may match. Add a word, or raise --limit.")
    if not found.hits:
        say("No claim has all those words.")
        return
    rows = []
    for hit in found.hits:
        belief = hit.claim
        rows.append((belief.topic, belief.scope, belief.status, hit.application, belief.id, _doubts_or_text(belief)))
    say_table(("topic", "scope", "status", "application", "id", "text, or doubts"), rows)


def _doubts_or_text(belief: "Belief") -> str:
    """Show why a belief is in doubt in place of its text, so that nobody relies on it unawares."""
    return "; ".join(belief.doubts) or belief.text
