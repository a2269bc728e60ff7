# Brings back the socket of a tmux server that still runs sessions, after someone has deleted it.
# Uses: shell/prelude shell/processes

# A server makes its socket anew on SIGUSR1. It is known as the parent of a session's own first process.
# A socket that exists is never taken over, since it may be another server's by now.
restore_socket() {
    wrappers=$(holding cmdline '\./session\.sh')
    [ "$wrappers" ] || return 1
    table=$(processes)
    for wrapper in $wrappers; do
        words=$(arguments_of "$wrapper")
        case $words in *"session.sh run "??????*) words=${words##*session.sh run } ;; *) continue ;; esac
        { read -r _ && IFS= read -r lost; } 2>/dev/null <"$data/sessions/${words%% *}/tmux" || continue
        [ "${lost##*/}" = "$socket" ] && [ ! -e "$lost" ] || continue
        server=$(printf '%s\n' "$table" | LC_ALL=C awk -v pid="$wrapper" '
            { parent[$1] = $2; name[$1] = $6 } END { if (name[parent[pid]] ~ /^tmux/) print parent[pid] }')
        [ "$server" ] && (umask 077 && mkdir -p "${lost%/*}") && kill -s USR1 "$server" || continue
        tries=0
        until [ -e "$lost" ] || [ $((tries += 1)) -gt 100 ]; do sleep 0.01; done
        return 0
    done
    return 1
}
