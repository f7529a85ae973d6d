"""OWL 2 RL reasoning."""
