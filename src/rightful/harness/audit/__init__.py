"""The audit of a set-up. It needs no store and no network.

- `report.py` makes the audit, from the three files below.
- `findings.py`: what needs a person's attention.
- `restrictions.py`: what would help most.
- `pins.py`: the starter policy, which pins each tool's definition, and what has changed since.
- `summary.py` and `formats.py` write an audit: in a few words, as SARIF and as SVG.
"""
