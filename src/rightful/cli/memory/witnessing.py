"""The `memory` commands that test a change: criteria, witnesses, assessments, candidates and return paths."""

from dataclasses import astuple
from typing import Annotated, Literal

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
from rightful.cli.memory.recording import Branch, Id, Reason, report
from rightful.core.errors import BadInput

app = typer.Typer()

Shown = Annotated[list[str] | None, typer.Option(metavar="CHECK=ID", help="A check, and what shows it. Repeat it.")]
On = Annotated[str | None, typer.Option("--assessment", metavar="ID", help="The assessment of its test.")]


@app.command()
def criterion(
    branch: Branch,
    name: str,
    reason: Reason,
    requires: Annotated[list[str] | None, typer.Option(metavar="CHECK", help="It must pass. Repeat it.")] = None,
    keeps: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="purpose, commitments, voice, claims or grounds. Repeat it."),
    ] = None,
    tolerance: Annotated[int, typer.Option(help="How many losses it allows among those parts.")] = 0,
    previous: Annotated[int, typer.Option(help="The version that this replaces.")] = 0,
    perspective: Literal["operational", "historical", "normative", "communicative"] = "operational",
    reopen: Annotated[str | None, typer.Option(metavar="TEXT", help="When it is to be reconsidered.")] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Adopt a criterion of continuity, or its next version, as a steward.

    \b
      rightful memory criterion reviewer revision --requires reproduced --reason "One run can mislead" --by lead
    """
    terms = {"requires": requires, "keeps": keeps, "tolerance": tolerance, "perspective": perspective, "reopen": reopen}
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).criterion(name, reason, previous=previous, by=by, key=key, **terms), json)


@app.command()
def witness(
    branch: Branch,
    reason: Reason,
    reference: Annotated[str | None, typer.Option("--from", help="The branch to compare with. Default: this.")] = None,
    at: Annotated[int | None, typer.Option(help="Its version. Default: the latest, or the candidate's.")] = None,
    candidate: Annotated[str | None, typer.Option(metavar="ID", help="The candidate that this tests.")] = None,
    passed: Shown = None,
    failed: Shown = None,
    losses: Annotated[
        list[str] | None, typer.Option("--loss", metavar="TEXT", help="A loss that the store cannot see. Repeat it.")
    ] = None,
    id: Id = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Record what was kept and lost since a reference state, and what was checked.

    \b
      rightful memory witness reviewer --at 1 --passed reproduced=run-2 --reason "The model was replaced"
    """
    checks: dict[str, tuple[str, str]] = {}
    for result, pairs in (("passed", passed), ("failed", failed)):
        for name, _, ground in (pair.partition("=") for pair in pairs or ()):
            if not (name and ground) or name in checks:
                raise BadInput("bad-check", f"Give each check once, as --{result} CHECK=ID. See {name!r}.")
            checks[name] = result, ground
    with open_ledger(store) as ledger:
        made = ledger.memory(branch).witness(
            reason, reference=reference, at=at, candidate=candidate, checks=checks, losses=losses or (), id=id
        )
        report(made, json)


@app.command()
def assess(
    branch: Branch,
    witness: str,
    criterion: str,
    version: Annotated[int | None, typer.Option(help="The criterion's version. Default: its latest.")] = None,
    id: Id = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Judge a witness under a criterion, and record it. The exit status is 1 unless it is satisfied.

    \b
      rightful memory assess reviewer test-1 revision
    """
    with open_ledger(store) as ledger:
        memory = ledger.memory(branch)
        result = memory.assess(witness, criterion, version=version, id=id)
        if not result.ok:
            report(result, json)
        made = memory.assessment(result.id)
    if json:
        say_json(made)
    else:
        seen, under = made.witness, f"{made.criterion} {made.version}"
        parts = {"kept": seen.kept, "lost": seen.lost + seen.losses, "because": made.shortfalls}
        say(
            f"{made.outcome}: {made.id}, under {under}, against {seen.reference} {seen.version}",
            *(f"  {label:8}{each}" for label, items in parts.items() for each in items),
        )
    if made.outcome != "satisfied":
        raise typer.Exit(FINDING)


@app.command()
def assessments(branch: Branch, store: StoreOption = None, json: JsonOption = False) -> None:
    """List a branch's assessments, as they were made.

    \b
      rightful memory assessments reviewer
    """
    with open_ledger(store) as ledger:
        found = ledger.memory(branch).assessments()
    if json:
        return say_json(found)
    rows = [(a.id, a.witness.id, a.criterion, a.version, a.outcome, "; ".join(a.shortfalls)) for a in found]
    return say_table(("id", "witness", "criterion", "version", "outcome", "because"), rows)


@app.command()
def propose(
    branch: Branch,
    revises: Annotated[str, typer.Argument(help="The current claim, which this would replace.")],
    text: str,
    criterion: Annotated[str, typer.Option(metavar="NAME", help="What its test must satisfy.")],
    reason: Reason,
    status: Literal["hypothesis", "supported", "refuted", "unknown"] = "hypothesis",
    grounds: Annotated[list[str] | None, typer.Option("--ground", help="An id. Repeat it.")] = None,
    id: Id = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Put forward a candidate revision. No belief changes until it is accepted.

    \b
      rightful memory propose reviewer fresh-1 "It goes stale" --criterion revision --reason "A lookup was old"
    """
    fields = {"status": status, "grounds": grounds, "id": id}
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).propose(revises, text, criterion=criterion, reason=reason, **fields), json)


@app.command()
def accept(
    branch: Branch,
    candidate: str,
    assessment: On = None,
    id: Id = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Make a tested candidate the current claim. The exit status is 1 if it is untested, not satisfied or stale.

    \b
      rightful memory accept reviewer stale-1 --assessment verdict-1 --id fresh-2
    """
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).accept(candidate, assessment, id=id), json)


@app.command()
def reject(
    branch: Branch,
    candidate: str,
    reason: Reason,
    assessment: On = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Close a candidate. It stays in the history, with its tests.

    \b
      rightful memory reject reviewer stale-1 --reason "It could not be reproduced"
    """
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).reject(candidate, reason, assessment), json)


@app.command("return-path")
def return_path(branch: Branch, store: StoreOption = None, json: JsonOption = False) -> None:
    """Follow each effect back to a later decision, or name the link that is missing.

    \b
      rightful memory return-path reviewer
    """
    with open_ledger(store) as ledger:
        found = ledger.memory(branch).return_paths()
    if json:
        return say_json(found)
    return say_table(("effect", "observation", "assessment", "revision", "decision", "missing"), map(astuple, found))
