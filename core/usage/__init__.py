"""The tokens that sessions have used, and what they cost."""
