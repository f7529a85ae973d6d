"""`verify`, and the report of an audit, which `replay` and `copy` also give."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, progress_bar, say, say_indented, say_json
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.ledger.integrity.audit import Audit
    from rightful.provenance.bundles.file import Bundle


def verify(
    file: Annotated[Path | None, typer.Argument(metavar="[BUNDLE]", help="Check this file, and no store.")] = None,
    anchor: Annotated[Path | None, typer.Option(metavar="FILE", help="Also check that all it covers is there.")] = None,
    signer: Annotated[str | None, typer.Option(metavar="HEX", help="The public key that must have signed it.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check that no entry was changed, removed or reordered. Exits 1 if one was. Or check a bundle, and explain it.

    \b
      rightful verify
      rightful verify --anchor anchor.json
      rightful verify decision.json --signer 3b6a27bc…
    """
    from rightful.client import Ledger

    if file is not None:
        if store is not None:
            raise BadInput("conflicting-options", "A bundle is checked with no store. Leave out --store.")
        bundle = Ledger.verify_bundle(file, signer=signer, anchor=anchor)
        _report_bundle(bundle, as_json)
        return

    with open_ledger(store) as ledger, progress_bar("Verifying") as progress:
        audit = ledger.verify(progress, anchor=anchor, signer=signer)
    success = f"{audit.entries:,} entries verify, and the derived tables agree with them."
    if anchor:
        success += " All that the anchor covers is there."
    report_audit(audit, as_json, success=success)


def report_audit(audit: "Audit", as_json: bool, *, success: str) -> None:
    """Write an audit's findings and exit with 1 or, if it has none, write `success`."""
    if as_json:
        say_json({"ok": audit.ok, **vars(audit)})
    else:
        _say_audit(audit, success)
    if not audit.ok:
        raise typer.Exit(FINDING)


def _say_audit(audit: "Audit", success: str) -> None:
    if audit.ok:
        say(success, *audit.unproved)
    else:
        for finding in audit.findings:
            say(str(finding))
        unlisted = audit.problems - len(audit.findings)
        if unlisted:
            say(f"And {unlisted:,} more.")
        if audit.lost:
            say(f"Erasure has put {audit.lost:,} of the {audit.entries:,} entries beyond this check.")
    if audit.as_stored:
        share = f"{audit.as_stored:,} of the {audit.entries:,} entries"
        say(f"Taken as stored, because another revision of the logic decided them: {share}.")


def _report_bundle(bundle: "Bundle", as_json: bool) -> None:
    """Write what checking a bundle found, and exit with 1 if it does not verify."""
    if as_json:
        say_json({"ok": bundle.ok, **vars(bundle)})
    elif bundle.ok:
        _say_verified_bundle(bundle)
    else:
        say(*bundle.findings)
    if not bundle.ok:
        raise typer.Exit(FINDING)


def _say_verified_bundle(bundle: "Bundle") -> None:
    # The signer's text is indented, so that it cannot pass for what was checked.
    say_indented(bundle.explanation)
    say("")
    for signature, count in Counter(bundle.signatures).items():
        if count > 1:
            say(f"Signed: {signature} ({count} times)")
        else:
            say(f"Signed: {signature}")
    for retraction in bundle.retracted:
        say(f"RETRACTED {retraction}")
    time_to_the_second = bundle.time[:19]
    conclusion = f"{bundle.size:,} records verify, as signed by {bundle.by} at {time_to_the_second} UTC."
    if bundle.anchored:
        conclusion += " The anchor covers the decision and its grounds."
    say(conclusion, *bundle.unproved)
