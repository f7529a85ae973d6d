"""The `contract` commands that govern the catalogue."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
    tell,
)
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.contracts.results import ArtifactVersion, CatalogueChanges

app = typer.Typer()

Reference = Annotated[str, typer.Argument(help="A version, such as skill:review@1.0.0.")]
Snapshot = Annotated[int | None, typer.Option(help="Read the catalogue as it was at this snapshot.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the step.")]
_SHOWN = 12


@app.command()
def publish(
    files: Annotated[list[Path], typer.Argument(help="Catalogues, in YAML or Turtle.")],
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Publish new lines of artifacts, as a publisher who did not produce them.

    \b
      rightful contract publish catalogue.yaml --by governance
    """
    with open_ledger(store) as ledger:
        _changes(ledger.contracts.publish(*files, by=by, key=key), "published", json)


@app.command("import")
def import_skills(
    folder: Path,
    namespace: Annotated[str, typer.Option(help="The namespace whose tasks may use them, once reviewed.")] = "imported",
    by: ByOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Bring a folder of SKILL.md files into quarantine. The exit status is 1 if a file had to be skipped.

    \b
      rightful contract import skills/ --namespace tooling
    """
    with open_ledger(store) as ledger:
        _changes(ledger.contracts.import_skills(folder, namespace=namespace, by=by), "quarantined", json)


@app.command()
def expand(
    file: Path,
    gap: Annotated[str, typer.Option(metavar="ID", help="The gap that it closes, as `resolve` shows it.")],
    scope: Annotated[
        str, typer.Option(help="task-local, lineage-local, namespace-local or globally-reusable.")
    ] = "task-local",
    by: ByOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Bring artifacts that would close a gap into quarantine.

    \b
      rightful contract expand new-skill.yaml --gap 3fa9c1d27b/Gap1
    """
    with open_ledger(store) as ledger:
        _changes(ledger.contracts.expand(file, gap, scope=scope, by=by), "quarantined", json)


@app.command()
def evolve(
    successor: Annotated[
        str, typer.Argument(help="A file with one artifact, or a version of bounded scope to promote.")
    ],
    observed: Annotated[str, typer.Option(metavar="TEXT", help="What happened in execution.")],
    deficiency: Annotated[str, typer.Option(metavar="TEXT", help="The defect that this mends.")],
    cause: Annotated[str, typer.Option(help="knowledge, search, binding, environment or authorization.")] = "knowledge",
    decision: Annotated[str | None, typer.Option(metavar="ID", help="The decision under which it happened.")] = None,
    by: ByOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Propose a successor, and show how it differs.

    \b
      rightful contract evolve skill-3.1.yaml --observed "A bad id got through" --deficiency "Ids are not validated"
    """
    with open_ledger(store) as ledger:
        why = {"observed": observed, "deficiency": deficiency, "cause": cause}
        _version(ledger.contracts.evolve(successor, **why, decision=decision, by=by), json)


@app.command()
def attest(
    reference: Reference,
    kind: Annotated[str, typer.Argument(help="The kind of evidence, such as tests or review.")],
    failed: Annotated[bool, typer.Option("--failed", help="The evidence is against it.")] = False,
    reason: Reason = "",
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Record evidence, as a verifier who did not produce the version.

    \b
      rightful contract attest skill:review@1.1.0 tests --by assurance
    """
    with open_ledger(store) as ledger:
        _version(ledger.contracts.attest(reference, kind, passed=not failed, text=reason, by=by, key=key), json)


@app.command()
def check(
    reference: Reference,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Check a waiting version's evidence, and a successor's effect on blueprints. The exit status is 1 if it fails.

    \b
      rightful contract check skill:review@1.1.0 --by assurance
    """
    with open_ledger(store) as ledger:
        _version(checked := ledger.contracts.check(reference, by=by, key=key), json)
    if not checked.steps[-1].passed:
        raise typer.Exit(FINDING)


@app.command()
def review(
    reference: Reference,
    reject: Annotated[bool, typer.Option("--reject", help="Refuse it.")] = False,
    reason: Reason = "",
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Approve a checked version, which publishes it in its scope.

    \b
      rightful contract review skill:review@1.1.0 --by governance
    """
    with open_ledger(store) as ledger:
        _version(ledger.contracts.review(reference, approve=not reject, reason=reason, by=by, key=key), json)


@app.command()
def mark(
    reference: Reference,
    status: Literal["deprecated", "superseded", "revoked"],
    reason: Reason,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Deprecate, supersede or revoke a version. No contract's bytes change.

    \b
      rightful contract mark skill:review@1.0.0 revoked --reason "It leaks tokens" --by governance
    """
    with open_ledger(store) as ledger:
        _version(ledger.contracts.mark(reference, status, reason, by=by, key=key), json)


@app.command()
def catalogue(
    what: Annotated[str, typer.Argument(help="A version to show whole, or the start of the lines to list.")] = "",
    snapshot: Snapshot = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """List the catalogue, or show one version with its history.

    \b
      rightful contract catalogue skill:
      rightful contract catalogue skill:review@1.0.0 --snapshot 7
    """
    with open_ledger(store) as ledger:
        if "@" in what:
            return _version(ledger.contracts.show(what, snapshot), json)
        versions = ledger.contracts.catalogue(what, snapshot)
    if json:
        return say_json(versions)
    rows = [(each.id, each.status, each.scope, each.producer, ", ".join(each.lacking)) for each in versions]
    return say_table(("version", "status", "scope", "producer", "lacks"), rows)


def _changes(changes: "CatalogueChanges", verb: str, json: bool) -> None:
    if json:
        say_json(changes)
    else:
        say(f"{len(changes.added):,} {verb}. The catalogue is at snapshot {changes.snapshot}.")
        say(*(f"  {each}" for each in changes.added[:_SHOWN]), *["  …"][: max(0, len(changes.added) - _SHOWN)])
    tell(*(f"Skipped {problem}" for problem in changes.skipped))
    if changes.skipped:
        raise typer.Exit(FINDING)


def _version(version: "ArtifactVersion", json: bool) -> None:
    if json:
        return say_json(version)
    scope = f", {version.scope}{f' to {version.within}' if version.within else ''}" if version.scope else ""
    say(f"{version.id}: {version.status}{scope}", f"{version.digest}, produced by {version.producer}")
    rows: list[tuple[str, ...]] = []
    for step in version.steps:
        notes = [step.kind, {True: "passed", False: "FAILED", None: None}[step.passed], step.text]
        rows.append((step.name, step.by, show_time(step.time), ", ".join(filter(None, notes))))
        rows += [("", "", "", change(each)) for each in step.findings.get("diff", ())]
        rows += [
            ("", "", "", f"{b['blueprint']} {b['effect']}: {b['state']}") for b in step.findings.get("blueprints", ())
        ]
    say_table(("step", "by", "time", "what"), rows)
    return say(f"It lacks independent evidence: {', '.join(version.lacking)}.") if version.lacking else None


def change(difference: Mapping[str, object]) -> str:
    what, old, new = difference["what"], difference["old"], difference["new"]
    return f"+ {what}: {new}" if old is None else f"- {what}: {old}" if new is None else f"~ {what}: {old} -> {new}"
