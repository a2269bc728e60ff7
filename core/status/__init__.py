"""Evidence in, status out. Nothing here does I/O or reads a clock."""
