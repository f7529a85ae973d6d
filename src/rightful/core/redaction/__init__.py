"""Takes credentials out of what is about to be stored, in time linear in its size.

Call it before a command is made, and never in a handler: replay must not depend on what is recognised today.
"""

from rightful.core.redaction.names import may_name_a_secret
from rightful.core.redaction.repeats import Repeats
from rightful.core.redaction.text import HIDDEN, without_url_password
from rightful.core.redaction.values import blanked, hidden_members, redacted, redacted_text

__all__ = [
    "HIDDEN",
    "Repeats",
    "blanked",
    "hidden_members",
    "may_name_a_secret",
    "redacted",
    "redacted_text",
    "without_url_password",
]
