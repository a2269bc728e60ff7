# Ends a session's processes. With `force` it sends SIGKILL at once, to detached jobs too.
# Uses: prelude
# Inputs: force grace timeout
# Replies: ended
umask 077

# Lines of PID PARENT GROUP STATE NAME.
processes() {
    if [ -d /proc/self ]; then
        cat /proc/[0-9]*/stat 2>/dev/null | LC_ALL=C awk '{
            name = $0; sub(/^[^(]*\(/, "", name); sub(/\) [^)]*$/, "", name)
            pid = $1; sub(/^.*\) /, ""); print pid, $2, $3, $1, name }'
    else
        ps -axo pid=,ppid=,pgid=,stat=,ucomm=
    fi
}

# holding environ|cmdline TEXT [PID...]: the processes with that text in their environment, or their arguments.
# Naming them only saves time.
holding() {
    part=$1 text=$2
    shift 2
    if [ -d /proc/self ]; then
        cd /proc || return
        [ $# != 0 ] || set -- [0-9]*
        printf "%s/$part\n" "$@" | LC_ALL=C xargs grep -l "$text" 2>/dev/null
    else
        if [ "$part" = environ ]; then table=$(ps -axEww -o pid=,command=); else table=$(ps -axww -o pid=,command=); fi
        printf '%s\n' "$table" | grep -F "$text" | awk '{ print $1 }'
    fi | tr -cs 0-9 ' '
}

# Lines of PID NAME for what the agent started. A job that has left both the group and the family tree still
# has the session's id in its environment. A tmux server and af's own scripts are spared, with all below them.
family() {
    marked=$(holding environ "AF_SESSION_ID=$id")
    [ -n "$marked" ] || [ "$group" != none ] || return
    table=$(processes)
    # shellcheck disable=SC2046
    scripts=$(holding cmdline af-script $(printf '%s\n' "$table" | awk '$1 == $3 && $5 ~ /sh$/ { print $1 }'))
    printf '%s\n' "$table" | awk -v self=$$ -v group="$group" -v marked="$marked" -v scripts="$scripts" '
        BEGIN { split(marked, list, " "); for (i in list) ours[list[i]]; split(scripts, list, " "); for (i in list) script[list[i]]; keep[self] }
        $4 !~ /^Z/ { parent[$1] = $2; name[$1] = $5
            if ($3 == group) ours[$1]
            if ($1 == $3 && $3 != group && ($5 ~ /^tmux/ || ($1 in script && $5 ~ /sh$/))) keep[$1] }
        END { for (pid in parent) {
            for (up = pid; up in parent && !(up in keep) && !(up in ours); ) up = parent[up]
            if (!(up in ours)) continue
            for (up = pid; up in parent && !(up in keep) && up != group; ) up = parent[up]
            if (!(up in keep)) print pid, name[pid] } }'
}

# Zombies count for `kill -0`, and have no arguments.
group_is_gone() {
    case $(arguments_of "$group") in *"session.sh run $id"*) return 1 ;; esac
    ! kill -0 "-$group" 2>/dev/null || ! processes | awk -v group="$group" '$3 == group && $4 !~ /^Z/ { found = 1 } END { exit !found }'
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

# Only tmux's word of this moment makes a process id safe to signal.
group=$(tmx list-panes -t "$target" -F '#{?pane_dead,,#{pane_pid}}' 2>/dev/null | head -n 1)
group=${group:-none}
if [ "$force" ]; then
    record closing signal
    for _ in 1 2 3 4 5 6 7 8; do
        pids=$(family | cut -d' ' -f1)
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
/bin/sh "$dir/session.sh" reap
group=none
begin_reply ended
[ "$force" ] || family
