"""Queries and rules in SPARQL. Oxigraph runs them, and has the last word on whether a text is valid.

- `syntax` reads SPARQL text as tokens, for all the other files.
- `offline` proves that a query makes no network request.

A rule is an expression in a purpose or a policy:

- `rules` has `Rule`, which says what a rule reads and what is run for it.
- `rule_limits` refuses a rule that could not be replayed, or that could exhaust the process.
- `metering` counts the steps of a rule's graph patterns, and stops them at a limit.
- `frame` evaluates rules and the operators' queries, and `row_queries` keeps each query open for a batch's rows.
- `callbacks` runs a query that calls functions written in Python.
- `values` turns Python's values into terms, and back.
- `lookups/` evaluates a rule that reads users' loads, which are too large for a frame.

A query is a question to the index:

- `library` finds a query and reads its header, and `parameters` binds values to it.
- `prefixed_names` lists the names whose prefixes it does not declare.
- `mistakes` finds the line at which one is not SPARQL, and `hints` points out a likely mistake in one that is.
- `portable` rewrites one for another SPARQL server.
- `results` writes a result in a W3C format, and `cells` as text or CSV.
"""
