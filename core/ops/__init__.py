"""The operations. Each is written once, for the CLI, the workspace, MCP and the library."""
