"""Writing entries as rows. The derived tables are written here too, so they follow from the entries alone."""

from collections.abc import Sequence

from rightful.core.iris import Iri
from rightful.journal.engine import Engine
from rightful.journal.entries import Placed, pack_versions

INSERT_SLOT = "INSERT INTO live VALUES (?1, ?2, ?3, ?4)"
_INSERT_ENTRY = "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)"
_MOVE_HEAD = (
    "INSERT INTO streams VALUES (?1, ?2, ?3, ?4) "
    "ON CONFLICT (stream) DO UPDATE SET position = ?2, sequence = ?3, hash = ?4"
)


def insert_entries(engine: Engine, entries: Sequence[Placed]) -> None:
    """Write entries where they stand, and all that is derived from them. Use it inside `writing`."""
    if not entries:
        return
    engine.write(_INSERT_ENTRY, [_entry_row(engine, entry) for entry in entries])
    _write_grounds(engine, entries)
    _write_listed(engine, entries)
    _write_state(engine, entries)
    _write_heads(engine, entries)
    engine.note_inserted(entries[-1])


def _entry_row(engine: Engine, entry: Placed) -> tuple[object, ...]:
    header = entry.draft.header
    return (
        entry.position,
        entry.stream,
        entry.sequence,
        entry.hash,
        bytes.fromhex(header.transaction),
        header.subject,
        header.version,
        pack_versions(header.reads),
        header.command_key,
        header.command_digest,
        header.result_digest,
        engine.packer.pack(entry.draft.body),
    )


def _write_grounds(engine: Engine, entries: Sequence[Placed]) -> None:
    grounds = []
    for entry in entries:
        for transaction in entry.draft.grounds:
            grounds.append((entry.position, bytes.fromhex(transaction)))
    engine.insert_grounds(grounds)


def _write_listed(engine: Engine, entries: Sequence[Placed]) -> None:
    rows = []
    for entry in entries:
        for record in entry.draft.effects.listed:
            rows.append((Iri(record).kind, entry.position, record))
    engine.write("INSERT INTO listed VALUES (?1, ?2, ?3)", rows)


def _write_state(engine: Engine, entries: Sequence[Placed]) -> None:
    """Write only what each slot holds after the last of the entries."""
    changes: dict[tuple[int, str, str], str | None] = {}
    for entry in entries:
        subject = entry.draft.header.subject
        for group, slots in entry.draft.effects.live.items():
            for slot, record in slots.items():
                changes[subject, group, slot] = record
    dialect = engine.dialect
    empty_slot = f"DELETE FROM live WHERE subject = ?1 AND {dialect.group_matches} AND {dialect.slot_matches}"
    engine.write(empty_slot, [place for place, record in changes.items() if not (record and dialect.replace_slot)])
    engine.write(dialect.replace_slot or INSERT_SLOT, [(*place, record) for place, record in changes.items() if record])


def _write_heads(engine: Engine, entries: Sequence[Placed]) -> None:
    heads = {entry.stream: entry for entry in entries}
    engine.write(_MOVE_HEAD, [(head.stream, head.position, head.sequence, head.hash) for head in heads.values()])
