"""Validation with SHACL. Every way of validating gives the same findings.

The values:

- `shapes.py` holds a graph of shapes, and writes the class hierarchy into it. `named_shapes.py` gives each an IRI.
- `findings.py` has what is wrong with one node, and `report.py` the `Report` of all that was found.
- `reports/` renders a report.

Validating a whole graph:

- `sources.py` turns what the user gave into files, `user_shapes.py` vets the shapes, and `validation.py` validates.
- `imports.py` follows `owl:imports`, and `well_known.py` has those that need no file. `extensions.py` refuses what
  no engine here runs. `file_prefixes.py` lets a query use its file's prefixes.
- `preparation.py` first adds to the data: an ontology, what `inference.py` infers, and what `rule_runner.py` derives.
- `well_formed.py` refuses ill-formed shapes, and `structure.py` says which shapes hold which.
- `fast_path.py` decides whether the fast engine can be trusted with shapes and data. If not, `graph/reference.py` has
  pyshacl validate, with `mends.py`, `recursion.py` and `reference_queries.py`.
- `literals.py` and `patterns.py` say for both engines what a literal is and what matches a pattern.
- `constraints.py` decides whether `sh:sparql` constraints can run once for all their targets. `select_reader.py`
  reads their text for it, and `targeted_queries.py` builds the queries.
- `computations.py` keeps a user's query that computes with values from the fast engine.
- `one_pass.py` has the fast engine check Core and run those queries on one reading of a file.

Validating a few entries, as each commit does:

- `commit_check.py` checks Core, through `engines.py`, and `commit_queries.py` adds the `sh:sparql` constraints.
- `citations.py` finds references to records that do not exist.

Validating a few nodes of a large graph, as loaded shapes do at a commit:

- `reach.py` and `query_reach.py` say what a shape can read, as one of the paths of `paths.py`, which follows them.
- `worker.py` runs the shapes that may never end.
"""
