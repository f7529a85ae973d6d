"""Transcripts: the logs of an agent's past runs. `connectors/transcripts/` reads their formats.

- `exchanges.py` pairs each call with what became of it, and `breaks.py` finds where that departs from the protocol.
- `usage.py` grades each call, and `report.py` compares the calls with what was configured. Neither needs a store.
- `recording.py` makes the commands that store a transcript, `contents.py` types them, and `handlers.py` decides them.
- `importer.py` stores transcripts from files, and `receiver.py` those that arrive span by span.
"""
