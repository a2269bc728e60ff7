# Moves the clients of other sessions to this one, and prints each. Given: sources.
echo ok
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case " $sources " in *" $session "*) tmx switch-client -c "$client" -t "$target" && echo "$client" ;; esac
done
