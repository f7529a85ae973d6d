"""The four roles that take part in an agent's work. The readers of transcripts and the harness share them."""

from enum import StrEnum


class Role(StrEnum):
    """Who a message is from.

    Attributes:
        PRINCIPAL: Whoever the agent works for, usually a person.
        INFERENCER: The model.
        EXECUTOR: Whatever runs the tools.
        HARNESS: The program around the model, which also writes its system prompt.
    """

    PRINCIPAL = "principal"
    INFERENCER = "inferencer"
    EXECUTOR = "executor"
    HARNESS = "harness"
