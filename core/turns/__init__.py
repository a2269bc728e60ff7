"""Handing tasks to agents, and collecting their results."""
