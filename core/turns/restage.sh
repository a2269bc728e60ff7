# Replaces the script with which the session's watcher can deliver a turn.
# Uses: shell/prelude
# Inputs: stage()
# Replies: ok disk
umask 077
stage || reply disk
reply ok
