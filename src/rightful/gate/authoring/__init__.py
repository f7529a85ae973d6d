"""Tools for whoever writes a policy. None of them changes a store, and a running gate imports none of them."""
