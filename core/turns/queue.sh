# Puts a turn in a session's queue.
# Uses: shell/prelude
# Inputs: request
# Replies: ok disk
umask 077
mkdir -p "$dir/turns" && record turn "$request" || reply disk
reply ok
