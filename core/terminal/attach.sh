# Becomes a tmux client of the session.
# Uses: shell/prelude shell/pane
# Inputs: hint

# The redraw is put on record before the client resizes the pane, or it would count as output.
# tmux stops drawing while it shows a message, so the hint comes after the redraw, and briefly.
/bin/sh "$dir/session.sh" resize
record seen
record attached
find_pane
unset TMUX
while sleep 0.3 && kill -0 $$; do
    [ "$(tmx display -p -t "$target" '#{session_attached}')" != 0 ] || continue
    sleep 0.3
    tmx if -F -t "$target" '#{session_attached}' "display-message -d 1500 -t $target '$hint'"
    break
done >/dev/null 2>&1 &
exec "$tmux" -u -L "$socket" attach-session -t "$target"
