"""Looking for contradictions by OWL 2 RL reasoning.

- `reasoner.py` is the way in. It chooses between reasoning on everything and reasoning on profiles.
- `data.py` reads the user's files and the store as one graph, and notes the axioms in it.
- `closure.py` runs owlrl, and `profiles.py` shrinks the data for it when the axioms allow.
- `datatypes.py` checks literals against their datatypes and against ranges, which owlrl does not do reliably.
- `lexical_forms.py` knows how the values of each datatype may be written.
- `causes.py` finds the statements and axioms behind a contradiction.
- `inconsistencies.py` has the types that the caller receives.
"""
