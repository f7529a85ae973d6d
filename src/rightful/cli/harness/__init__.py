"""The subcommands of `harness`.

- `audit.py`: `audit`, on what a set-up's tools can do.
- `transcripts.py`: `report` and `import`, on what an agent did.
- `conversations.py`: `step` and `view`.
"""
