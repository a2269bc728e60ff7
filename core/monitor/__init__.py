"""Listing sessions, waiting for them, and finding who needs the user."""
