# Ends a session's processes. With `force` it sends SIGKILL at once, to detached jobs too.
# It prints `PID NAME` for each process that it leaves running.
# `last_group` is the session's process group as it was recorded. `terminal_variables` is a regex for the
# names that terminals set and that no session inherits.
# Uses: shell/prelude shell/pane shell/processes
# Inputs: force grace timeout last_group terminal_variables
# Replies: ended
umask 077

# Lines of `own|unsure PID NAME`. A process is the session's own if it descends from the session's group. One
# that has left both the group and the family tree still has the session's id in its environment, but so has
# whatever a person runs in a tmux or screen that the agent started. Those in another terminal or login, and
# the servers that hold them, are unsure. af's own scripts are left out, with all below them.
family() {
    suspects=$(marked)
    [ -n "$suspects" ] || [ "$group" != none ] || return
    table=$(processes)
    # shellcheck disable=SC2046
    scripts=$(holding cmdline af-script $$ $(printf '%s\n' "$table" | LC_ALL=C awk '$1 == $3 && $6 ~ /sh$/ { print $1 }'))
    # shellcheck disable=SC2086
    elsewhere=$(holding environ "($terminal_variables)=.*" $$ $suspects)
    [ -d /proc/self ] || elsewhere="$elsewhere $(ps_unknown_terminals)"
    printf '%s\n' "$table" | LC_ALL=C awk -v self=$$ -v group="$group" -v suspects="$suspects" -v scripts="$scripts" \
        -v elsewhere="$elsewhere" '
        function fill(set, words,  list, i) { split(words, list, " "); for (i in list) set[list[i]] }
        # Whether the process or one of its ancestors, short of the pane, is in the set.
        function under(pid, set) {
            while (pid in parent && !(pid in set) && pid != group) pid = parent[pid]
            return pid in set
        }
        BEGIN { fill(marked, suspects); fill(script, scripts); fill(away, elsewhere); ours[self] }
        $4 !~ /^Z/ { parent[$1] = $2; leader[$1] = $5; name[$1] = $6; sub(/:$/, "", name[$1])
            if ($3 == group) member[$1]
            else if ($1 == $3 && $1 in script && $6 ~ /sh$/) ours[$1]
            else if ($1 == $3 && $6 ~ /^tmux/) spared[$1] }
        END {
            for (pid in parent) {
                if (!under(pid, marked) || under(pid, member)) continue
                login = leader[pid]
                if (pid in away || (login in parent && !under(login, marked) && !(login in member)))
                    for (up = pid; up in parent && under(up, marked); up = parent[up]) spared[up]
            }
            for (pid in parent)
                if (!under(pid, ours) && (under(pid, member) || under(pid, marked)))
                    print under(pid, spared) ? "unsure" : "own", pid, name[pid]
        }'
}

# Zombies count for `kill -0`, and have no arguments.
group_is_gone() {
    case $(arguments_of "$group") in *"session.sh run $id"*) return 1 ;; esac
    ! kill -0 "-$group" 2>/dev/null ||
        ! processes | LC_ALL=C awk -v group="$group" '$3 == group && $4 !~ /^Z/ { found = 1 } END { exit !found }'
}

# await_end SECONDS
await_end() {
    sleep "$1" >/dev/null 2>&1 &
    timer=$!
    until group_is_gone; do
        kill -0 $timer 2>/dev/null || return 1
        sleep 0.03
    done
    kill $timer 2>/dev/null
    return 0
}

# Process ids are used again, so only what holds at this moment makes a group safe to signal.
if pane_is_alive; then
    group=$pane_pid
elif [ "$last_group" -gt 1 ] && marked_in_group "$last_group"; then
    group=$last_group
else
    group=none
fi
rm -f "$dir"/turns/*.send
if [ "$force" ]; then
    record closing signal
    for _ in 1 2 3 4 5 6 7 8; do
        left=$(family)
        pids=$(printf '%s\n' "$left" | LC_ALL=C awk '$1 == "own" { print $2 }')
        [ -n "$pids" ] || break
        # shellcheck disable=SC2086
        kill -KILL $pids 2>/dev/null
        # This takes whatever the group has forked since, so later rounds need only look for what has left it.
        [ "$group" = none ] || kill -KILL "-$group"
        group=none
    done
elif [ "$group" != none ] && ! await_end "$grace"; then
    record closing signal
    kill -TERM "-$group"
    kill -CONT "-$group"
    await_end "$timeout" || kill -KILL "-$group"
    await_end 2
fi 2>/dev/null
reap
if read -r watcher <"$dir/watcher"; then
    case $(arguments_of "$watcher") in *"/$id/watch.sh"*) kill "$watcher" ;; esac
fi 2>/dev/null
group=none
[ "$force" ] || left=$(family)
begin_reply ended
printf %s "$left" | LC_ALL=C cut -d' ' -f2-
