# Moves the clients of the tmux sessions in `sources` to this one, and prints each.
# Uses: prelude
# Inputs: sources
# Replies: ok
begin_reply ok
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case " $sources " in *" $session "*) tmx switch-client -c "$client" -t "$target" && echo "$client" ;; esac
done
