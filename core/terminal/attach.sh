# Runs a tmux client of the session. `colours` are the terminal's, if it tells them.
# Uses: shell/prelude shell/pane fleet/ssh_agent
# Inputs: hint colours light as_defaults

# The redraw is put on record before the client resizes the pane, or it would count as output.
/bin/sh "$dir/session.sh" resize
record seen
record attached
find_pane
unset TMUX

# tmux answers a program's question about colours from the window's style, but paints that style too, over a
# transparent or different terminal. So the session's hook drops it for any client that is not announced here.
# From 3.4 tmux learns a client's colours itself, and the style is needed only until it has. Before that it stays,
# and this client is told to draw it in its default colours.
set -- attach-session -t "$target"
once_attached=
if [ "$colours" ]; then
    case $(tmx display -p -t "$target" '#{session_attached} #{version}') in
    "0 3."[23] | "0 3."[23][!0-9]*)
        set -- set -s 'terminal-overrides[91]' "$as_defaults" \; "$@" \; set -su 'terminal-overrides[91]'
        ;;
    *) once_attached="set -uw -t $target window-style ;" ;;
    esac
    set -- set -t "$target" @af_colours "$colours" \; set -t "$target" @af_announced 1 \; \
        set -w -t "$target" window-style "$colours" \; "$@"
    [ -z "$light" ] || set -- set -t "$target" @af_light 1 \; "$@"
fi

# tmux stops drawing while it shows a message, so the hint comes after the redraw, and briefly.
while sleep 0.3 && kill -0 $$; do
    [ "$(tmx display -p -t "$target" '#{session_attached}')" != 0 ] || continue
    sleep 0.3
    tmx if -F -t "$target" '#{session_attached}' "$once_attached display-message -d 1500 -t $target '$hint'"
    break
done >/dev/null 2>&1 &

# The login that a session's ssh-agent belongs to may also end while this one is attached.
{
    renew_links agent_answers
    while [ -d "$agent_links" ] && sleep 2 && kill -0 $$; do renew_links is_socket; done
} >/dev/null 2>&1 &

# A signal for this script must end the client too, and a shell takes none while it runs a command in front.
exec 3<&0
"$tmux" -u -L "$socket" "$@" <&3 3<&- &
client=$!
trap 'kill $client; wait $client' HUP TERM
wait $client
code=$?
trap - HUP TERM
tmx if -F -t "$target" '#{?session_attached,0,#{!=:#{@af_colours},}}' \
    "set -wF -t $target window-style '#{@af_colours}'" 2>/dev/null
exit $code
