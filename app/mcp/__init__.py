"""`af mcp`: the operations as tools for an agent."""
