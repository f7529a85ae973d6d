"""Retention: erasing the conversations that have been idle for long, on the record.

due.py      What is old enough, and what must stay because something still waits on it
service.py  Showing that, and erasing it in batches
"""
