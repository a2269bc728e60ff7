# Shows a line to the clients of every session but the one that it is about.
# Uses: shell/prelude
# Inputs: message about bell
# Replies: ok

# Without -C, which came in 3.6, the pane stands still while the message shows. 3.2 has no -c.
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case $session in "af-$about") continue ;; af-??????) ;; *) continue ;; esac
    tmx display-message -C -d 5000 -c "$client" "$message" || tmx display-message -d 1500 -c "$client" "$message" ||
        tmx display-message -d 1500 -t "=$session:" "$message"
    [ -z "$bell" ] || printf '\a' >"$client"
done >/dev/null 2>&1
reply ok
