# Puts a turn in a session's queue, and prints the agent's key map. `stage` leaves a script with which the
# session's watcher can deliver the turn.
# Uses: shell/prelude
# Inputs: request stage() print_keymap()
# Replies: ok disk
umask 077
mkdir -p "$dir/turns" && stage && record turn "$request" || reply disk
begin_reply ok
(print_keymap) | sed 1d
