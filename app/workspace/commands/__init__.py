"""The real commands, as the `:` bar reads, completes and runs them."""
