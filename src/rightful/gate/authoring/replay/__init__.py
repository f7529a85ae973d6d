"""What an edit of a policy would have decided on the calls that a store has recorded.

History is taken as it happened: a call that ran has run, whatever the new policy says, and one that was stopped has
not. A call that cannot be decided for want of a stored value is never reported as denied.

    service.py    The entry point, and the choice of calls
    rerun.py      Living through the store's entries again, with the new policy in force
    scratch.py    The journal in which that happens
    judging.py    The new policy's findings on one call, with people's answers
    gaps.py       Which of those findings rest on something that the store lacks
    losses.py     What earlier entries left unknown
    report.py     The answer
"""
