# Appends an event to a session's file.
# Uses: shell/prelude
# Inputs: kind payload
# Replies: ok disk
record "$kind" "$payload" || reply disk
reply ok
