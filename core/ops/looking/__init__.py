"""What sessions are doing, and what they have shown. Nothing here types into one."""
