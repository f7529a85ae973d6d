"""Loads: the graphs and the shapes that users bring. docs/graph/loading.md describes them.

A load's triples are in the journal, sorted, and cut into parts that are entries of their own. The parts form two trees,
one by subject and one by object, so a decision reads a few entries however large the load is. A last entry names the
roots and puts the load in force. Until then, nothing sees its parts.

    service.py    Loading files, and listing what has been loaded
    reading.py    Files as lines of N-Triples, and what they may not say
    sorting.py    Sorting those lines in bounded memory
    lines.py      The two orders of a triple's terms
    trees.py      Writing sorted lines as parts, and finding those that start alike
    commands.py   The kinds of command, their handlers, and the subjects and slots
    knowledge.py  The loads that are in force, for a decision or a reader
    rules.py      Checking and answering a rule that reads them
    gaps.py       Whether a load that such a rule would have read is gone

Loaded shapes bind later loads and commits:

    shapes.py        One load of shapes, ready for the engines
    vetting.py       What may be loaded as shapes, and what as data
    admission.py     Whether a load may come into force, by `load_check.py`, which validates the loads together
    record_check.py  Judging entries, among what their shapes reach of `surroundings.py`
    exemptions.py    The kinds of command that shapes never refuse
"""
