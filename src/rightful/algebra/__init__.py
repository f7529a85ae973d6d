"""The algebra: is there enough evidence, under this purpose, now?

A row becomes an action by a chain of operators. Each takes a context, reads its inputs by SPARQL, and is recorded as
a PROV activity with exactly one result. This package exports the operators, their results, and a `Sandbox` in which to
call them by hand. `__init__.pyi` lists them. Each is imported on first use, so that reading a store loads none.

| To learn                                    | Read                                                           |
|---------------------------------------------|----------------------------------------------------------------|
| What a purpose declares                     | `purposes/`, `variables.py`                                    |
| How rows and entities get into a store      | `service.py`, `ingestion/`, `perception.py`, `registry.py`     |
| How a purpose uses the user's own graph     | `binding.py`, `entity_iris.py`, `own_properties.py`            |
| How rules read the loads                    | `load_reader.py`                                               |
| What a row can rest on                      | `row_grounds.py`                                               |
| What is stored                              | `commands.py`, `handlers.py`, `state.py`, `records.py`         |
| The order in which the operators run        | `chain.py`, then `followups.py`                                |
| What each operator does                     | `operators/`, with `context.py`, `scope.py` and `results.py`   |
| What a case remembers between events        | `live_evidence.py`, `windows/`                                 |
| How people are asked                        | `approvals.py`                                                 |
| What ends a record, and what happens then   | `validity.py`, `recovery.py`, `erasure.py`                     |
| How meaning passes between purposes         | `arrows/`                                                      |
| How a result is explained                   | `explain.py`, `as_of.py`, `traces/`, `derived.py`              |
| The text of the rules that it applied       | `rule_texts.py`                                                |
| How a changed purpose is tried on the past  | `what_if/`                                                     |
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
