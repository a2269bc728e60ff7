"""AgentFactory: run many coding agents at once."""
