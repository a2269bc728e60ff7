"""Textual widgets: data in, messages out."""
