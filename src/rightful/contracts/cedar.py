"""Cedar policies."""


def check_policy(text: str, schema: str) -> None:
    """Raise ValueError unless the policies parse, and are valid against their schema."""
