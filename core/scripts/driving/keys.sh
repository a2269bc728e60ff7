# Presses keys. Comes after ticket.sh. Given: expected (how the screen must end), and the function press.
case $(screen) in *"$expected") ;; *) reply changed ;; esac
record keys
tmx copy-mode -q -t "$target"
press || reply dead
reply pressed
