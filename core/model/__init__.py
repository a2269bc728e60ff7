"""The plain data that users see, and the errors that they can meet."""
