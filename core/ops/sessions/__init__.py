"""A session's life: opening, naming, ending, restoring and forgetting it."""
