"""The hosts as machines: adding them, and their load, programs, folders and ports."""
