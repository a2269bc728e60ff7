# Presses keys, if the screen ends with `expected`.
# Uses: driving/ticket
# Inputs: expected press()
# Replies: pressed changed dead
# The screen's lines, less the blank ones.
screen() { tmx capture-pane -p -t "$target" | LC_ALL=C sed -e 's/ *$//' -e '/^$/d'; }

case $(screen) in *"$expected") ;; *) reply changed ;; esac
record keys
tmx copy-mode -q -t "$target"
press || reply dead
reply pressed
