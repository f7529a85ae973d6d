"""What a guarded agent may not touch whatever the policy says, and what it may change only once a person agrees.

    review.py      `protected`, which holds a call against the rest
    files.py       The files: the gate's own, and each client's settings and instructions
    programs.py    The commands that change them without naming them
    arguments.py   What may be a path or a script among the arguments of an unknown tool

The paths come from `gate/paths/`, which sees what a call names, and not what a program goes on to do.
"""

from rightful.integrations.coding_agents.protection.review import protected

__all__ = ["protected"]
