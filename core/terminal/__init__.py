"""A person's terminal and a session's pane: attached, or live in the workspace."""
