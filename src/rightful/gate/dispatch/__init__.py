"""What `gate/dispatcher.py` needs to carry out actions. Nothing else imports or runs what a policy's `handler` names.

backlog.py     Which actions to look at, found by following the journal
handlers.py    A handler that is ready to run, made from a function or from its declaration
threads.py     Running a function, sync or async, for a limited time
programs.py    Running a command
webhooks.py    Posting to an address
"""
