"""Readers of the outside world. They report what arrived and decide nothing."""
