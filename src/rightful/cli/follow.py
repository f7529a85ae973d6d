"""`run --follow`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rightful.cli.options import open_ledger
from rightful.cli.output import log_to_standard_error, tell
from rightful.core.errors import BadInput
from rightful.core.tracing import exporting_spans


def refuse_unfit_options(options: Mapping[str, object]) -> None:
    """Raise BadInput if any of these options, which mean nothing for a growing file, was given."""
    for option, value in options.items():
        if value:
            raise BadInput("conflicting-options", f"--follow cannot go with {option}. Leave one of them out.")


def follow_files(
    purpose: Path,
    files: Sequence[str],
    *,
    policy: Path | None,
    entity: str | None,
    entity_from_file: bool,
    rows_at: str | None,
    notify: bool,
    notify_arguments: bool,
    public_url: str | None,
    store: str | None,
) -> None:
    """Take growing files through a purpose, fire its timers and carry out its actions, until a signal stops that."""
    from rightful.algebra.ingestion.inputs import entity_named_by
    from rightful.runtime.service import PRINCIPAL

    if not files or "-" in files:
        raise BadInput("no-input", "--follow needs the names of files, and reads no standard input.")
    if entity is not None and entity_from_file:
        raise BadInput("conflicting-options", "Give --entity or --entity-from-file, not both.")
    log_to_standard_error()
    with open_ledger(store) as ledger, exporting_spans(tell):
        # A new store would know of no used action, so one that is missing is never made for a gate.
        gate = ledger.gate(policy, principal=PRINCIPAL) if policy else None
        runtime = ledger.runtime(gate)
        for file in files:
            runtime.follow(purpose, file, entity=entity_named_by(file) if entity_from_file else entity, rows_at=rows_at)
        if notify:
            runtime.notify(ledger.notifications.webhook(public_url=public_url, arguments=notify_arguments))
        runtime.run()
