"""Raw terminal output as readable text."""
