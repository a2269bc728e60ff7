# Checks that a live pane's output still reaches its log, and starts the copying again if it does not.
# Uses: shell/prelude shell/pane
# Replies: intact repaired disk
umask 077

is_intact() {
    [ -e "$log" ] && [ "$(tmx display -p -t "$target" '#{pane_pipe}')" = 1 ] || return 1
    # A session that an earlier af opened leaves this file empty.
    read -r copier inode _ <"$dir/logging" || return 0
    case $(arguments_of "$copier") in *"session.sh log"*) ;; *) return 1 ;; esac
    # shellcheck disable=SC2012
    [ "$(ls -di "$log" | awk '{ print $1 }')" = "$inode" ]
} 2>/dev/null

pane_is_alive && [ -d "$dir" ] || reply intact
# There is no file for a moment while one part of the log gives way to the next.
is_intact || { sleep 0.2 && is_intact; } && reply intact
mkdir -p "$data/logs" && true >>"$log" || reply disk
tmx pipe-pane -O -t "$target" 'exec /bin/sh #{q:session_path}/session.sh log' || reply intact
# Of the output that was missed, tmux knows only when the last came.
record replugged $(($(date +%s) - $(tmx display -p -t "$target" '#{window_activity}')))
reply repaired
