"""Evidence: the results of lookups, and a person's words, on which later calls in a conversation may rest.

A **lookup** is a call to a tool that the policy names as a source of some **kind**. It leaves a fact or a failure.

    kinds.py     A kind, as a policy declares it
    lookups.py   Writing that a lookup has begun, and what came of it
    slots.py     Where a conversation keeps those
    marks.py     What makes evidence stale in every conversation: calls that use it up, and invalidations
    validity.py  Whether a fact still stands, and the fact that meets a need
    seen.py      All the facts of a kind, as the list that a rule reads
    words.py     Finding a value among a person's words
    fields.py    The whole fields of a result, and which of them are echoes
    copies.py    Finding the other facts that hold the same result, for a retraction
    blocks.py    Citing many facts through a few shared blocks
"""
