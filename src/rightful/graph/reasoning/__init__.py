"""Looking for contradictions by OWL 2 RL reasoning.

- `reasoner.py` is the way in. It chooses between reasoning on everything and reasoning on profiles.
- `closure.py` runs owlrl, and `profiles.py` shrinks the data for it when the axioms allow.
- `causes.py` finds the statements and axioms behind a contradiction.
- `inconsistencies.py` has the types that the caller receives.
"""
