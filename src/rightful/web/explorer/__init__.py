"""The pages for people. A route asks `browsing/` or the `Ledger` for what to show, and hands that to a template.

The routes are in `decisions.py` (the first page), `conversations.py`, `why.py`, `impact.py`, `approvals.py`,
`entities.py`, `purposes.py`, `contracts.py`, `memory.py`, `tools.py`, `shadow.py` and `editor.py` (SPARQL).
Their helpers are:

| File               | Job                                               |
|--------------------|---------------------------------------------------|
| `paging.py`        | One page of a long list                           |
| `live.py`          | What keeps open pages up to date, with `scripts/` |
| `query_address.py` | The address of a query, and its seal              |
| `rule_words.py`    | A purpose's rules in words                        |
| `event_words.py`   | Where its events come from                        |
| `scales.py`        | The axes of charts                                |
| `outcome_chart.py` | The geometry of the first page's bars             |
| `plots.py`         | The geometry of an entity's charts                |
| `trail_drawing.py` | The geometry of a record's grounds                |
| `arrow_diagram.py` | The geometry of the purposes and their arrows     |

Pages need no script: it only keeps them live. Charts are SVG, so their y grows downwards.
"""
