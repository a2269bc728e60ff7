"""Putting text, keys and answers into a session."""
