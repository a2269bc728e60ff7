"""Reading keys from the terminal, the table of keys, and forwarding keys to an agent."""
