"""One declaration for each command."""
