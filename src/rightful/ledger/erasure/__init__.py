"""Removing content for good, on a signed authority. It is the one loss that a ledger allows.

- `service.py` surveys an erasure and carries it out.
- `removal.py` is the one commit in which content leaves the journal.
- `targets.py` finds what a name means. Each module says what can be erased of it in an `erasure.py` of its own.
- `references.py` finds the other subjects that cite or name what goes.
- `citations.py` finds those that cite it, for a series of erasures.
- `command.py` writes the record of an erasure.
- `partial.py` erases some of a subject's entries, and keeps its live state right.
- `redaction.py` erases some values from entries whose records stay.
- `by_name.py` tells the erasures of retention from the others.
- `cover.py` tells an audit or a replay which missing content the signed erasures account for.
"""

RESTING = "resting"
"""A group of the erasures. It has the key of each subject that cites erased records, with the latest erasure."""
OLDER_THAN = "before"
"""The key that an erasure's command has if it was made for retention. All that it took was last active before then."""
