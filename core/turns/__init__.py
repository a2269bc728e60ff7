"""Turns: a prompt, and the answer to that prompt alone. Nothing here does I/O or reads a clock."""
