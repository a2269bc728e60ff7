"""Which changes in a session deserve an alert, how it is worded, and where it goes. It needs no workspace."""
