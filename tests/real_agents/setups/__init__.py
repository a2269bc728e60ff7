"""The set-ups that people have, with a file of them for each agent."""
