"""Checks on the words that people give for the ledger to keep: reasons, names and other short texts.

An entry never changes, so a text is checked before it goes into a command.
"""

from rightful.core.errors import BadInput
from rightful.core.redaction import redacted_text

MAX_NAME = 2048


def checked_text(text: str) -> str:
    """Return a text that must be stored exactly as it is. Raise BadInput if it is blank, or is not valid Unicode."""
    is_valid_unicode = text == text.encode(errors="replace").decode()
    if not text.strip() or not is_valid_unicode:
        raise BadInput("no-reason", "Give a reason, in words. It is kept for whoever asks why.")
    return text


def checked_reason(reason: str) -> str:
    """Return somebody's words as they may be signed and stored, which is without credentials."""
    return redacted_text(checked_text(reason))


def checked_name(what: str, name: object) -> str:
    """Return a name, such as a principal's. Raise BadInput about the `what` unless it is short and printable."""
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME):
        raise BadInput("bad-name", f"The {what} must be 1 to {MAX_NAME} characters of printable text.")
    return name
