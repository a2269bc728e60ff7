"""Worktrees, and what agents changed."""
