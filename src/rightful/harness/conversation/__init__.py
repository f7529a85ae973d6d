"""A conversation that Rightful keeps, while its caller runs the model and the tools.

- `model.py`: the state of a conversation, and its messages.
- `actions.py`: what the harness can do to that state. `parsing.py` reads an action from JSON.
- `fold.py`: `step`, the pure function from a state and an action to the next state.
- `scopes.py` and `configurations.py`: which messages and tools an actor is given.
- `storage.py` reads a state from the store, and `handler.py` writes a step to it.
- `service.py`: what `ledger.harness.conversation(NAME)` returns.
"""

from rightful.harness.conversation.fold import step

__all__ = ["step"]
