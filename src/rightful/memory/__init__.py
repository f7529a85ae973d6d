"""Continuity: what did the agent believe, why, and was that still current when it decided?

A status is what an admissible record says. That a ground exists does not show that it supports the claim.
"""
