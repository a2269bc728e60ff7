"""What goes on beside the keyboard, whichever view is up."""
