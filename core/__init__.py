"""The async engine. It has no user interface."""
