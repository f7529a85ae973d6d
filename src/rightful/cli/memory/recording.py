"""The `memory` commands that record operations and list beliefs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from rightful.cli.common import (
    FINDING,
    ByOption,
    JsonOption,
    KeyOption,
    StoreOption,
    open_ledger,
    say,
    say_json,
    say_table,
)
from rightful.core.errors import BadInput
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful.memory.results import OperationResult

app = typer.Typer()

Branch = Annotated[str, typer.Argument(help="ACTOR/BRANCH, or ACTOR for its main branch.")]
Id = Annotated[str | None, typer.Option(help="Its id in the branch. Default: made from its content.")]
Time = Annotated[str | None, typer.Option(help="When it happened, with a zone. When it is recorded is kept anyway.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the change.")]
Commitments = Annotated[list[str] | None, typer.Option("--commitment", help="Repeat it for each.")]
Attention = Annotated[str | None, typer.Option(help="To whom and what it attends.")]
Uncertainty = Annotated[str | None, typer.Option(help="How it says where its knowledge ends.")]
Disagreement = Annotated[str | None, typer.Option(help="How it stays useful when it disagrees.")]


def report(result: "OperationResult", json: bool) -> None:
    if json:
        say_json(result)
    elif result.ok:
        ids = ", ".join(result.ids) if len(result.ids) <= 5 else f"{len(result.ids):,} operations"
        say(f"{result.status}: {ids}" if ids else result.status)
    else:
        say(f"{result.status}: {result.message} Nothing was written.")
    if not result.ok:
        raise typer.Exit(FINDING)


@app.command()
def init(
    actor: str,
    purpose: Annotated[str, typer.Option(metavar="TEXT", help="Why it takes part.")],
    commitments: Commitments = None,
    attention: Attention = None,
    uncertainty: Uncertainty = None,
    disagreement: Disagreement = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Start an actor's memory, with its first orientation.

    \b
      rightful memory init reviewer --purpose "Tell what was seen from what is assumed"
    """
    voice = {"attention": attention, "uncertainty": uncertainty, "disagreement": disagreement}
    with open_ledger(store) as ledger:
        report(ledger.memory(actor).init(purpose, commitments or (), **voice), json)


@app.command()
def observe(
    branch: Branch,
    text: str,
    id: Id = None,
    time: Time = None,
    source: Annotated[str | None, typer.Option(help="Where it was seen.")] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Record what the actor itself saw.

    \b
      rightful memory observe reviewer "All 40 lookups matched" --id run-1
    """
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).observe(text, id=id, time=time, source=source), json)


@app.command()
def claim(
    branch: Branch,
    topic: str,
    scope: str,
    text: str,
    status: Literal["hypothesis", "supported", "refuted", "unknown"] = "hypothesis",
    grounds: Annotated[
        list[str] | None, typer.Option("--ground", help="An id, or the algebra's evidence. Repeat it.")
    ] = None,
    revises: Annotated[str | None, typer.Option(metavar="ID", help="The current claim, which this replaces.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why it is revised.")] = None,
    id: Id = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """State or revise the claim on a topic, within a scope. The exit status is 1 if it is stale or lacks its grounds.

    \b
      rightful memory claim reviewer cache static-set "The cache is fresh" --status supported --ground run-1
    """
    fields = {"status": status, "grounds": grounds, "revises": revises, "reason": reason, "id": id}
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).claim(topic, scope, text, **fields), json)


@app.command()
def apply(
    branch: Branch,
    file: Annotated[str, typer.Argument(help="Operations, as JSON Lines or a JSON list. - is standard input.")],
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Apply a batch of operations of any kind: all of them, or none.

    \b
      rightful memory apply reviewer operations.jsonl
    """
    from rightful.connectors.rows import read_rows

    operations: list[Any] = []
    for row in filter(None, read_rows(file, ["op"])):
        if row.problem:
            raise BadInput("bad-operation", f"{row.source} line {row.line}: {row.problem}")
        operations.append({name: value for name, value in row.values.items() if value != ""})
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).apply(operations, by=by, key=key, source=f"{Path(file).name}, operation"), json)


@app.command()
def fork(
    branch: Branch,
    name: Annotated[str, typer.Argument(help="The new branch.")],
    at: Annotated[int | None, typer.Option(help="A version of the parent. Default: its latest.")] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Make a branch that shares the past, and sees no later event of its parent.

    \b
      rightful memory fork reviewer load-test
    """
    with open_ledger(store) as ledger:
        made = ledger.memory(branch).fork(name, at).name
    return say_json({"branch": made}) if json else say(f"recorded: {made}")


@app.command()
def orient(
    branch: Branch,
    previous: Annotated[int, typer.Option(help="The version that this replaces.")],
    reason: Reason,
    purpose: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    commitments: Commitments = None,
    attention: Attention = None,
    uncertainty: Uncertainty = None,
    disagreement: Disagreement = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Revise the orientation, as a steward. What is not given stays.

    \b
      rightful memory orient reviewer --previous 1 --reason "It is read on phones" --attention "Conclusion first"
    """
    changes = {"purpose": purpose, "commitments": commitments or None, "attention": attention}
    changes |= {"uncertainty": uncertainty, "disagreement": disagreement}
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).orient(previous, reason, by=by, key=key, **changes), json)


@app.command()
def retire(branch: Branch, ground: str, reason: Reason, store: StoreOption = None, json: JsonOption = False) -> None:
    """Withdraw a ground from a branch and its later forks. The claims on it then need review.

    \b
      rightful memory retire reviewer run-1 --reason "It ran against the wrong build"
    """
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).retire(ground, reason), json)


@app.command()
def merge(
    branch: Branch,
    other: Annotated[str, typer.Argument(help="The branch to take claims from, as ACTOR/BRANCH.")],
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Without it, the differences are only listed.")
    ] = None,
    take: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="In a conflict, the claim that stands. Repeat it.")
    ] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """List how two branches differ or, as a steward, merge them with a choice for each conflict.

    \b
      rightful memory merge reviewer reviewer/load-test
      rightful memory merge reviewer reviewer/load-test --take claim-3 --reason "It was measured" --by lead
    """
    with open_ledger(store) as ledger:
        memory = ledger.memory(branch)
        found = memory.compare(other)
        if reason:
            choices: list[Any] = []
            for each in found:
                sides = [("ours", each.ours), ("theirs", each.theirs)]
                picked = [side for side, b in sides if b and {b.id, b.record, Iri(b.record).short} & {*(take or ())}]
                choices += [(each, picked[0])] if len(picked) == 1 else []
            return report(memory.merge(other, reason, choices, by=by, key=key), json)
    if json:
        return say_json(found)
    rows = []
    for each in found:
        fate = "stays: needs review" if each.theirs.doubts else "CONFLICT" if each.conflict else "is taken"
        sides_shown = (b and f"{b.id} ({b.status}) [{Iri(b.record).short}]" for b in (each.ours, each.theirs))
        rows.append((each.topic, each.scope, *sides_shown, fate))
    return say_table(("topic", "scope", "ours", "theirs", ""), rows) if rows else say("There is nothing to merge.")


@app.command()
def beliefs(branch: Branch, store: StoreOption = None, json: JsonOption = False) -> None:
    """List a branch's current claims, and whether each can be applied.

    \b
      rightful memory beliefs reviewer
    """
    with open_ledger(store) as ledger:
        found = ledger.memory(branch).beliefs()
    if json:
        return say_json(found)
    rows = [
        (b.topic, b.scope, b.status, b.application, b.id, Iri(b.record).short, "; ".join(b.doubts) or b.text)
        for b in found
    ]
    return say_table(("topic", "scope", "status", "application", "id", "record", "text, or doubts"), rows)
