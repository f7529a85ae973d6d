"""Rules on graphs that are too large for a frame. Each pattern is answered by lookups from a term that is known.

Oxigraph can query only a store of its own, cannot be stopped inside a path, and takes a FILTER that errs for a false
one, which a NOT EXISTS then turns into a yes. So the patterns are matched here, and Oxigraph works out the expressions.
What is accepted has SPARQL's answer, or none: a doubt is never taken for an absence.

    patterns.py     The parts of a rule
    parser.py       Reading a rule's text as those parts
    expressions.py  Writing an expression for Oxigraph, with strict comparisons, and working it out
    finite.py       Making an infinite or NaN number an error
    planner.py      Ordering the patterns, and refusing those that no lookup could answer
    terms.py        When two terms are the same, and when they only look alike
    sources.py      What is asked of a graph, and a graph in memory
    matching.py     Finding the matches of one triple or path, and counting the steps
    solver.py       Finding a rule's answer
    ask.py          A rule that is written as a whole ASK query

Callers start at `ledger/loads/rules.py`, or at `graph/sparql/frame.py` for the patterns of a rule that reads no load.
All terms are spelt as in N-Triples, and a variable as `?name`.
"""
