"""The harness: what can this agent's tools do, and which calls need a person?"""
