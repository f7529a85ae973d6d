"""The subcommands of `gate`.

- `policy.py`: `init`, `test` and `rules`.
- `recordings.py`: `check`, on recorded conversations.
- `lint.py`: `lint` and `schema`, which find mistakes in a policy before it runs.
- `installation.py`: `install` and `uninstall`, for coding agents.
- `hook.py`: `hook` and `hook-settings`, which those use.
- `calls.py`: `confirm`, `unconfirmed`, `reconcile`, `label` and `report`, on calls that have been judged.
- `proxy.py`: `proxy` and `afresh`, for MCP.
- `options.py`: the options that they share.
"""
