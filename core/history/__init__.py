"""What was said in a session, read from the agent's own conversation files."""
