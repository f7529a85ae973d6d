"""`verify`, `bundle`, `anchor` and `copy`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import (
    FINDING,
    ByOption,
    JsonOption,
    KeyOption,
    StoreOption,
    open_ledger,
    output_file,
    progress_bar,
    refuse_standard_output,
    say,
    say_json,
    short,
    tell,
)
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.ledger.integrity.audit import Audit


def verify(
    file: Annotated[Path | None, typer.Argument(metavar="[BUNDLE]", help="Check this file, and no store.")] = None,
    anchor: Annotated[Path | None, typer.Option(metavar="FILE", help="Also check that all it covers is there.")] = None,
    signer: Annotated[str | None, typer.Option(metavar="HEX", help="The public key that must have signed it.")] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Check that no entry was changed, removed or reordered. Exits 1 if one was. Or check a bundle, and explain it.

    \b
      rightful verify
      rightful verify --anchor anchor.json
      rightful verify decision.json --signer 3b6a27bc…
    """
    if file is not None:
        if store is not None:
            raise BadInput("conflicting-options", "A bundle is checked with no store. Leave out --store.")
        return _verify_bundle(file, signer, anchor, json)
    with open_ledger(store) as ledger, progress_bar("Verifying") as progress:
        audit = ledger.verify(progress, anchor=anchor, signer=signer)
    held = " All that the anchor covers is there." if anchor else ""
    return say_audit(audit, json, f"{audit.entries:,} entries verify, and the derived tables agree with them.{held}")


def _verify_bundle(file: Path, signer: str | None, anchor: Path | None, json: bool) -> None:
    from rightful.client import Ledger

    held = Ledger.verify_bundle(file, signer=signer, anchor=anchor)
    if json:
        say_json({"ok": held.ok, **vars(held)})
    elif held.ok:
        # The signer's text is indented, so that it cannot pass for what was checked.
        say(*(f"  {line}" for line in held.explanation), "")
        say(*(f"Signed: {each}" + f" ({n} times)" * (n > 1) for each, n in Counter(held.signatures).items()))
        say(*(f"RETRACTED {each}" for each in held.retracted))
        anchored = " The anchor covers the decision and its grounds." if held.anchored else ""
        say(f"{held.size:,} records verify, as signed by {held.by} at {held.time[:19]} UTC.{anchored}", *held.unproved)
    else:
        say(*held.findings)
    if not held.ok:
        raise typer.Exit(FINDING)


def bundle(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")],
    id: Annotated[str | None, typer.Argument(help="As for `why`. Default: the latest decision.")] = None,
    chain: Annotated[
        bool, typer.Option("--chain", help="Let an anchor prove it. Discloses whole entries, and subjects' secrets.")
    ] = False,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Sign one decision and its grounds into a file, which `rightful verify FILE` checks with no store.

    \b
      rightful bundle 3fa9c1 -o decision.json
    """
    refuse_standard_output(output)
    with open_ledger(store) as ledger:
        made = ledger.bundle(id, output, chain=chain, by=by, key=key)
    if json:
        say_json({"decision": made.decision, "records": made.size, "public_key": made.public_key})
    else:
        say(f"Bundled {short(made.decision)} in {made.size:,} records, with the key {made.public_key}.")


def say_audit(audit: "Audit", json: bool, success: str) -> None:
    if json:
        say_json({"ok": audit.ok, **vars(audit)})
    elif audit.ok:
        say(success, *audit.unproved)
    else:
        say(*map(str, audit.findings))
        if more := audit.problems - len(audit.findings):
            say(f"And {more:,} more.")
        if audit.lost:
            say(f"Erasure has put {audit.lost:,} of the {audit.entries:,} entries beyond this check.")
    if audit.as_stored and not json:
        share = f"{audit.as_stored:,} of the {audit.entries:,} entries"
        say(f"Taken as stored, because another revision of the logic decided them: {share}.")
    if not audit.ok:
        raise typer.Exit(FINDING)


def anchor(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")] = None,
    by: ByOption = None,
    key: KeyOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Sign the head of every stream, as JSON. Keep it where the store's writers cannot change it.

    \b
      rightful anchor -o anchor.json
    """
    output = output_file(output)
    with open_ledger(store) as ledger:
        made = ledger.anchor(output, by=by, key=key)
    if json or output is None:
        say(made.text().rstrip())
    tell(f"Anchored {made.streams.size:,} entries, with the key {made.public_key}.")


def copy(
    target: Annotated[str, typer.Argument(metavar="FOLDER|URL", help="A new folder, or a database with no store.")],
    replace: Annotated[bool, typer.Option("--replace", help="Set aside a damaged store in that folder.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Copy a store, while it is in use, and verify the copy. This moves it, backs it up and restores it.

    The copy holds no private keys. They are in your configuration folder, which needs a backup of its own.

    \b
      rightful copy backup
      rightful copy --store backup .rightful --replace
      rightful copy postgresql://db.example/ledger
    """
    with open_ledger(store) as ledger, progress_bar("Copying") as progress:
        audit = ledger.copy(target, progress, replace=replace)
    say_audit(audit, json, f"Copied {audit.entries:,} entries, and the copy verifies.")
