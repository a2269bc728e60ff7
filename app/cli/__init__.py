"""Parsing, help, completion and output for the commands."""
