# Presses keys, if the screen ends with `expected`.
# Uses: driving/ticket
# Inputs: expected press()
# Replies: pressed changed dead
case $(screen) in *"$expected") ;; *) reply changed ;; esac
record keys
tmx copy-mode -q -t "$target"
press || reply dead
reply pressed
