"""The explorer in Chromium. It is a package so that the browser closes when its last test ends."""
