"""Conversations, for the person who looks after an agent. Nothing here writes, or reads the index.

service.py      `Ledger.conversations`
places.py       The conversation that a record is in, and the subjects that a conversation has
families.py     Finding conversations, each with its sub-agents, in the order of their last activity
counting.py     Counting their calls, and remembering the counts
summaries.py    A conversation's row in the list
filters.py      Choosing among conversations
timeline.py     One page of what happened in a conversation
events.py       What an event is
gate_events.py  The events of an entry that the gate decided
turn_events.py  The events of a harness's step, and of a recorded transcript
"""
