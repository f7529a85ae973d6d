"""What the modules share: explanations, retractions, approvals, tokens and bundles. It imports no module.

- `why.py` finds the record that somebody asks about, and `walker.py` builds the tree that explains it.
- `describers.py` says what a module must tell the walker of its records. Each does so in its own `explain.py`.
- `explain.py` describes core's records, such as withdrawals and approvals.
- `rules.py` gives the text of the rules that a record rests on, from each module's `rule_texts.py`.
- `labels.py` puts those words on the nodes of an export in plain PROV-O.
- `explanation.py` is the tree that users receive, and `diagrams.py` draws it.
- `validity.py` says whether a record still stands, and what ended it. A module adds to that in its own `validity.py`.
- `tool_results.py` leads from a tool's result to its call and back, for the modules that rest on results.
- `retractions.py` is the service that withdraws a record, and finds what rested on it.
- `activities.py` gives every record its activity, with agent, plan and time. `derived.py` does so for core's.
- `handlers.py` is the table of core's commands.
- `approvals/`, `bundles/` and `tokens/` each have one feature.
"""
