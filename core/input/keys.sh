# Presses keys, if the screen ends with `expected`. A program that reads whole lines takes no arrows, so it
# gets `line` and Enter instead, if that is given.
# Uses: input/ticket
# Inputs: expected line purpose press()
# Replies: pressed typed-line changed dead
case $(tmx capture-pane -p -t "$target" | LC_ALL=C sed -e 's/ *$//' -e '/^$/d') in *"$expected") ;; *) reply changed ;; esac
record keys "$purpose"
tmx copy-mode -q -t "$target"
if [ "$line" ] && ! stty -a <"$pane_tty" | grep -q -e -icanon; then
    tmx send-keys -t "$target" "$line" Enter || reply dead
    reply typed-line
fi
press || reply dead
reply pressed
