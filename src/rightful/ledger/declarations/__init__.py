"""Declarations: what users write in files, such as a policy or a purpose. They are RDF, written as YAML or as Turtle.

    YAML or Turtle -> a tree of text -> dataclasses -> records, which the shapes check

- `table.py` has the base of those dataclasses. Their fields are the one table that drives every step.
- `files.py` reads a file into a tree, through `yaml_reader.py` or `turtle_reader.py`, within the `limits.py`.
- `trees.py` builds a declaration from a tree, and gives the tree back. `scalars.py` does that for one value.
- `as_text.py` writes a declaration for a person to read.
- `rdf.py` mints a declaration's records, and reads it back from them.
- `written_out.py` lists the keys that are stored even when they hold their default.
"""
