"""What validation found, as people and other tools read it. Nothing here imports `Report`, which calls it.

- `summary.py` is what a report hands to a format, and `formats.py` chooses the format and writes the file.
- `text.py`, `junit.py`, `sarif.py` and `rdf.py` are one format each. JSON is short enough to be in `formats.py`.
- `lines.py` finds the line that describes a node, and `rules.py` words a finding whose shape has no message.
"""
