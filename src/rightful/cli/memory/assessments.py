"""`memory criterion`, `witness`, `assess` and `assessments`, which test what a change kept and lost."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rightful.cli.memory.common import BranchArgument, IdOption, ReasonOption, report_result
from rightful.cli.options import ByOption, JsonOption, KeyOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_indented, say_json, say_table
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.memory.results import Assessment

ChecksOption = Annotated[
    list[str] | None, typer.Option(metavar="CHECK=ID", help="A check, and what shows it. Repeat it.")
]


def criterion(
    branch: BranchArgument,
    name: str,
    reason: ReasonOption,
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
    as_json: JsonOption = False,
) -> None:
    """Adopt a criterion of continuity, or its next version, as a steward.

    \b
      rightful memory criterion reviewer revision --requires reproduced --reason "One run can mislead" --by lead
    """
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).criterion(
            name,
            reason,
            previous=previous,
            by=by,
            key=key,
            requires=requires,
            keeps=keeps,
            tolerance=tolerance,
            perspective=perspective,
            reopen=reopen,
        )
    report_result(result, as_json)


def witness(
    branch: BranchArgument,
    reason: ReasonOption,
    reference: Annotated[str | None, typer.Option("--from", help="The branch to compare with. Default: this.")] = None,
    at: Annotated[int | None, typer.Option(help="Its version. Default: the latest, or the candidate's.")] = None,
    candidate: Annotated[str | None, typer.Option(metavar="ID", help="The candidate that this tests.")] = None,
    passed: ChecksOption = None,
    failed: ChecksOption = None,
    losses: Annotated[
        list[str] | None, typer.Option("--loss", metavar="TEXT", help="A loss that the store cannot see. Repeat it.")
    ] = None,
    id: IdOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record what was kept and lost since a reference state, and what was checked.

    \b
      rightful memory witness reviewer --at 1 --passed reproduced=run-2 --reason "The model was replaced"
    """
    checks = _parse_checks(passed=passed or [], failed=failed or [])
    with open_ledger(store) as ledger:
        result = ledger.memory(branch).witness(
            reason, reference=reference, at=at, candidate=candidate, checks=checks, losses=losses or (), id=id
        )
    report_result(result, as_json)


def _parse_checks(*, passed: list[str], failed: list[str]) -> dict[str, tuple[str, str]]:
    """Map each check's name to its outcome and the ground that shows it."""
    checks = {}
    for outcome, pairs in (("passed", passed), ("failed", failed)):
        for pair in pairs:
            name, _, ground = pair.partition("=")
            if not name or not ground or name in checks:
                raise BadInput("bad-check", f"Give each check once, as --{outcome} CHECK=ID. See {name!r}.")
            checks[name] = (outcome, ground)
    return checks


def assess(
    branch: BranchArgument,
    witness: str,
    criterion: str,
    version: Annotated[int | None, typer.Option(help="The criterion's version. Default: its latest.")] = None,
    id: IdOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a witness under a criterion, and record it. The exit status is 1 unless it is satisfied.

    \b
      rightful memory assess reviewer test-1 revision
    """
    with open_ledger(store) as ledger:
        memory = ledger.memory(branch)
        result = memory.assess(witness, criterion, version=version, id=id)
        if not result.ok:
            report_result(result, as_json)  # This exits.
        assessment = memory.assessment(result.id)
    if as_json:
        say_json(assessment)
    else:
        _say_assessment(assessment)
    if assessment.outcome != "satisfied":
        raise typer.Exit(FINDING)


def _say_assessment(assessment: "Assessment") -> None:
    witness = assessment.witness
    criterion = f"{assessment.criterion} {assessment.version}"
    say(f"{assessment.outcome}: {assessment.id}, under {criterion}, against {witness.reference} {witness.version}")
    parts = {"kept": witness.kept, "lost": witness.lost + witness.losses, "because": assessment.shortfalls}
    for label, items in parts.items():
        say_indented(f"{label:8}{item}" for item in items)


def assessments(branch: BranchArgument, store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List a branch's assessments, as they were made.

    \b
      rightful memory assessments reviewer
    """
    with open_ledger(store) as ledger:
        recorded = ledger.memory(branch).assessments()
    if as_json:
        say_json(recorded)
        return
    rows = []
    for assessment in recorded:
        witness = assessment.witness.id
        because = "; ".join(assessment.shortfalls)
        rows.append((assessment.id, witness, assessment.criterion, assessment.version, assessment.outcome, because))
    say_table(("id", "witness", "criterion", "version", "outcome", "because"), rows)
