"""RDF, SPARQL and SHACL. Nothing here knows about the journal, and nothing makes a network request.

- `turtle.py` writes and reads the form in which records are stored.
- `files.py` reads and writes users' RDF files, and `screening.py` stops what would crash or mislead the parser.
- `export.py` gives the ontology, the shapes and the data to other tools, and `plain_prov.py` the data in PROV-O alone.
- `jsonld.py` writes JSON-LD that frames by type.
- `reference.py` hands graphs to rdflib, and validates them with pyshacl.
- `forms/` tells which entries the shapes cannot tell apart.
- `shacl/` validates, `sparql/` queries, and `reasoning/` looks for contradictions.
"""
