"""From the terminal's bytes to actions, or to an agent."""
