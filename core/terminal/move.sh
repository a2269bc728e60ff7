# Moves the clients of the tmux sessions in `sources` to this one, and prints each.
# Uses: shell/prelude shell/pane
# Inputs: sources
# Replies: ok
begin_reply ok
find_pane || exit 0
record attached
# The style is for the colours of another terminal, or of none.
tmx set -uw -t "$target" window-style
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case " $sources " in *" $session "*) tmx switch-client -c "$client" -t "$target" && echo "$client" ;; esac
done
