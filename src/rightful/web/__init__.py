"""The server. It only translates: requests into calls on a `Ledger`, and results into JSON, RDF and pages.

| File            | Job                                                                     |
|-----------------|-------------------------------------------------------------------------|
| `app.py`        | Puts the application together, and serves it                            |
| `service.py`    | The settings, and what one server holds: its ledger, policy and threads |
| `middleware.py` | The checks that every request passes before a route sees it             |
| `access.py`     | Who is calling, and the roles that a route may ask for                  |
| `places.py`     | Where a browser was when it had to sign in                              |
| `bodies.py`     | Strict JSON bodies                                                      |
| `replies.py`    | Pages and refusals as responses                                         |
| `pages.py`      | Renders the files in `templates/`                                       |
| `report.py`     | `why` as one page, which needs no server                                |
| `metrics.py`    | What Prometheus is told                                                 |

The routes are in `calls.py` and `host.py` (the gate), `api.py` (events, approvals and `why`), `authzen.py`, `otlp.py`,
`sparql.py`, `operations.py`, `sign_in.py` and `explorer/`. What the explorer's pages show is read by `browsing/`.

`/openapi.json` publishes the name and the docstring of each route's function, and of each model of a body. So those
are part of the API, and a note for this code's readers goes in a comment.
"""
