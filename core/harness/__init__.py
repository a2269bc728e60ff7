"""Harnesses: how to start, read and drive one kind of agent, as data."""
