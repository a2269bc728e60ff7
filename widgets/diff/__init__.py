"""A diff to read and comment on. Only the rows on screen are ever drawn."""
