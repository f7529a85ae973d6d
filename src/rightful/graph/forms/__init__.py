"""The form of an entry: all that some shapes can observe of it. Entries of one form get one verdict from the engine.

Nothing here judges a constraint. It only tells entries apart, and gives no form wherever it cannot be sure to.

- `observations.py` has what shapes can observe of an entry's values. `from_shapes.py` and `from_queries.py` derive it.
- `outlines.py` takes the values out of an entry's stored text, and `twins.py` shortens its long lists.
- `plans.py` chooses, for an outline, the `readings.py` of its literals. `form.py` puts these together.

Only the two that derive import an RDF library.
"""
