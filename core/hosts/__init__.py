"""The seam between the engine and a machine that runs agents."""
