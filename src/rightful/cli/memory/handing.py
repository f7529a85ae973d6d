"""The `memory` commands that hand a branch over, tie a check to files, and search."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import (
    FINDING,
    ByOption,
    JsonOption,
    KeyOption,
    StoreOption,
    open_ledger,
    progress_bar,
    say,
    say_json,
    say_table,
    tell,
)
from rightful.cli.memory.recording import Branch, Id, report

app = typer.Typer()

Limit = Annotated[int | None, typer.Option(metavar="BYTES", help="The most that the file may take. Default: 8 MiB.")]
Unpacked = Annotated[int | None, typer.Option(metavar="BYTES", help="The most that it may unpack to. Default: 64 MiB.")]
Root = Annotated[Path, typer.Option(metavar="FOLDER", help="The folder that the files' paths are relative to.")]


def _given(**limits: int | None) -> dict[str, int]:
    return {name: value for name, value in limits.items() if value is not None}


@app.command()
def export(
    branch: Branch,
    file: Path,
    limit: Limit = None,
    unpacked_limit: Unpacked = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Write a branch, with what it inherits, as one compressed and hashed file. Over a limit, nothing is written.

    \b
      rightful memory export reviewer reviewer.handoff --limit 16384
    """
    with open_ledger(store) as ledger:
        made = ledger.memory(branch).export(file, **_given(limit=limit, unpacked_limit=unpacked_limit))
    if json:
        return say_json(made)
    return say(f"{made.file}: {made.branch} at version {made.version}, {made.size:,} bytes", f"sha256: {made.sha256}")


@app.command("import")
def import_(
    actor: Annotated[str, typer.Argument(help="The actor's name in this store, where it must be new.")],
    file: Path,
    sha256: Annotated[str | None, typer.Option(metavar="HASH", help="The hash that the sender reported.")] = None,
    limit: Limit = None,
    unpacked_limit: Unpacked = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Start an actor from an exported branch, as a steward: all of the file, or none.

    \b
      rightful memory import reviewer reviewer.handoff --by lead
    """
    limits = _given(limit=limit, unpacked_limit=unpacked_limit)
    with open_ledger(store) as ledger:
        report(ledger.memory(actor).import_(file, sha256=sha256, by=by, key=key, **limits), json)


@app.command()
def check(
    branch: Branch,
    text: str,
    files: Annotated[list[Path], typer.Argument(help="The files that were checked.")],
    id: Id = None,
    root: Root = Path(),
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Record an observation that holds for some files as they are now.

    \b
      rightful memory check reviewer "The cache tests pass" cache.py test_cache.py --id tests-1
    """
    with open_ledger(store) as ledger:
        report(ledger.memory(branch).check(text, files, root=root, id=id), json)


@app.command()
def recheck(branch: Branch, id: str, root: Root = Path(), store: StoreOption = None, json: JsonOption = False) -> None:
    """Say which files of a check have changed since. The exit status is 1 if any has, or if the check is withdrawn.

    \b
      rightful memory recheck reviewer tests-1
    """
    with open_ledger(store) as ledger:
        found = ledger.memory(branch).recheck(id, root=root)
    if json:
        say_json(found)
    else:
        say(*(f"{found.files[path]}: {path}" for path in found.changed))
        say(f"Unchanged: {len(found.files) - len(found.changed):,} of {len(found.files):,}.")
        say(*([f"withdrawn: {found.withdrawn}"] if found.withdrawn else []))
    if not found.ok:
        raise typer.Exit(FINDING)


@app.command()
def search(
    branch: Branch,
    text: Annotated[str, typer.Argument(help="Plain words, all of which must match.")],
    scope: Annotated[str | None, typer.Option(help="The scope at hand. Claims of any other do not apply.")] = None,
    limit: Annotated[int, typer.Option(help="The most claims to show.")] = 20,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Find topics by the words of their claims, and show whether each current claim can be applied.

    \b
      rightful memory search reviewer "stale cache" --scope updates
    """
    with open_ledger(store) as ledger, progress_bar("Indexing") as progress:
        found = ledger.memory(branch).search(text, scope=scope, limit=limit, progress=progress)
    if json:
        return say_json(found)
    rows = [
        (b.topic, b.scope, b.status, application, b.id, "; ".join(b.doubts) or b.text)
        for b, application in ((hit.claim, hit.application) for hit in found.hits)
    ]
    if not found.complete:
        tell("More may match. Add a word, or raise --limit.")
    header = ("topic", "scope", "status", "application", "id", "text, or doubts")
    return say_table(header, rows) if rows else say("No claim has all those words.")
