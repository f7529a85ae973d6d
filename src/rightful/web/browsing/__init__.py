"""Reading a store for people to browse. Nothing here writes."""
