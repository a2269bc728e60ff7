# Appends an event to a session's file.
# Uses: prelude
# Inputs: kind payload
# Replies: ok disk
record "$kind" "$payload" || reply disk
reply ok
