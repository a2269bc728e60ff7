"""A session's past output: its log, and its last screen."""
