"""The defaults that `Ledger` shares with the services. They are here so that it can name them and import no service."""

BATCH_ROWS = 500
"""How many rows are committed together."""
MAX_UNREADABLE = 0.05
"""The share of rows that may be unreadable, unless the user sets another."""
MAX_RESULT = 1 << 30
"""Roughly how many bytes of the caller's memory the result of a user's query may take."""
TIMEOUT = 300
"""The seconds that validating a whole graph may take, unless the user gives others."""
DEFAULT_EXAMPLE = "print-farm"
"""The example that `Ledger.demo` plays, unless the user names another."""
