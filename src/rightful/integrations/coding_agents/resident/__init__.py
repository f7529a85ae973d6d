"""The resident: a process that keeps the hook's code loaded, since importing it is most of a hook's time.

    protocol.py   Where a resident listens, and what it and a hook say to each other
    client.py     The hook's side: asking a resident, and starting one
    server.py     The resident itself

A resident holds no store open, and remembers no event. For each event it forks, and the child takes on the hook's
input, folder and environment, and runs the function that the hook would have run. It is never needed: a hook that
finds none, or that it declines, answers alone. Only Linux has one.
"""
