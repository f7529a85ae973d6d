"""One decision and its grounds, signed, for somebody who has no store."""
