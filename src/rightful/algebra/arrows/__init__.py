"""Arrows: the ways by which meaning passes from one purpose to another."""
