"""A session's life: opening, naming, ending, resuming and removing it."""
