"""Background work that continues whichever view is open."""
