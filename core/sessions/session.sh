# A session's own copy of what runs beside its agent, so that upgrading af never changes a running session.
# It is also `af` and `af-hook` on the agent's PATH.
# Uses: shell/pane shell/processes
# Inputs: id data socket log_cap af_command
dir=$data/sessions/$id
log=$data/logs/$id.log
part_size=8388608

tmx() {
    { read -r program && read -r socket_path; } <"$dir/tmux" && "$program" -u -S "$socket_path" "$@"
}

# Whether there is a turn to deliver or a URL to post to, and no watcher. Every hook asks, so this starts no process.
lacks_watcher() {
    set -- "$dir"/turns/*.send
    [ -e "$1" ] || [ -e "$data/sockets/$socket/notify" ] || return
    ! { read -r watcher <"$dir/watcher" && kill -0 "$watcher"; } 2>/dev/null
}

# record KIND [PAYLOAD|-]: appends one event, in one write.
record() {
    payload=${2-}
    case $payload in
    -) payload=$(LC_ALL=C tr '\n' '\036') ;;
    *"
"*) payload=$(printf %s "$payload" | LC_ALL=C tr '\n' '\036') ;;
    esac
    size=$(wc -c 2>/dev/null <"$log")
    now=$(date +%s.%N)
    # An older Mac's date has whole seconds only, but its files' times are exact.
    case $now in *N) now=$(echo >"$dir/clock" && stat -f %Fm "$dir/clock" 2>/dev/null || echo "$now") ;; esac
    # The first newline parts this event from one that a full disk tore.
    line="
$now $((size + 0)) $1 $payload
"
    if [ ${#line} -lt 250 ]; then
        printf %s "$line" >>"$dir/events" || return
    else
        printf %s "$line" >"$dir/event.$$" && dd if="$dir/event.$$" bs=33554432 2>/dev/null >>"$dir/events"
        written=$?
        rm -f "$dir/event.$$"
        [ $written = 0 ] || return
    fi
    # tmux starts the watcher, which must outlive the agent. Nothing waits for that.
    if lacks_watcher && { read -r program && read -r socket_path; } <"$dir/tmux"; then
        "$program" -S "$socket_path" run-shell -b -t "=af-$id:" '/bin/sh #{q:session_path}/watch.sh' </dev/null >/dev/null &
    fi 2>/dev/null
    echo >>"$data/sockets/$socket/wake"
}

# signal STATE [RESULT|-]. What the agent printed before it signalled must reach the log first.
signal() {
    tmux_answers
    for _ in 1 2 3 4 5; do
        before=${size-}
        size=$(wc -c <"$log")
        [ "$size" = "$before" ] && break
    done
    if [ "${2-}" = - ]; then { printf '%s ' "$1" && cat; } | record signal -; else record signal "$1 ${2-}"; fi
}

# On Ctrl+Z an agent sends its group SIGTSTP, and waits for the SIGCONT of a shell's `fg`. With no shell above the
# group the kernel stops nothing, so a process that is stopped was stopped on purpose, and stays so.
# This ends with the hang-up that the group gets when the pane's process ends, or else within a minute.
undo_suspends() {
    asked=
    trap 'asked=1' TSTP
    sleep 60 &
    while kill -0 $$; do
        [ "$asked" ] || wait $!
        kill -0 $! || { sleep 60 & }
        [ "$asked" ] || continue
        asked=
        # shellcheck disable=SC2046
        kill -s CONT $(processes | LC_ALL=C awk -v group=$$ '$3 == group && $4 !~ /^[Tt]/ { print $1 }')
    done
}

# The pane's process. It outlives the agent to record the exit code, which tmux 3.3a can lose.
run() {
    stopped=
    trap : INT QUIT
    trap 'stopped=stopped' TERM
    exec 3>&2 2>/dev/null
    undo_suspends >/dev/null 3>&- &
    for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e "$dir/logging" ] || sleep 0.01; done
    (exec env -i TERM="$TERM" /bin/sh "$dir/launch" 2>&3 3>&-)
    code=$?
    record exit "$code $stopped"
    for step in reap ${stopped:+check-server}; do
        tmx run-shell -b -t "=af-$id:" "/bin/sh #{q:session_path}/session.sh $step" >/dev/null
    done
    exit $code
}

# A shutdown and a script's own `kill 0` send the same signal, but only a shutdown ends tmux too.
check_server() {
    sleep 1
    tmx display -p '' && record server-lives && printf '+%s\n' "$id" >>"$data/sockets/$socket/roster"
}

drop_oldest_parts() {
    total=0 older=$1
    while [ -e "$data/logs/$id.$older.log.gz" ]; do
        total=$((total + $(wc -c <"$data/logs/$id.$older.log.gz")))
        [ $total -le "$log_cap" ] || rm -f "$data/logs/$id.$older.log.gz"
        older=$((older - 1))
    done
}

# `logging` says who copies the output and into which file, so that af can tell when either has been replaced.
open_log() { true >>"$log" && echo "$$ $(ls -di "$log")" >"$dir/logging"; }

rotate() {
    wait
    part=$(($(cat "$dir/parts" 2>/dev/null) + 1))
    while [ -e "$data/logs/$id.$part.log" ] || [ -e "$data/logs/$id.$part.log.gz" ]; do part=$((part + 1)); done
    mv "$log" "$data/logs/$id.$part.log" || return
    open_log
    echo $part >"$dir/parts"
    record rotate
    { gzip -1 "$data/logs/$id.$part.log" && [ "$log_cap" -gt 0 ] && drop_oldest_parts $part; } </dev/null &
}

# Copies the pane's output to the log. `dd` passes each read on at once, and stops now and then to rotate.
copy_output() {
    export LC_ALL=C
    open_log
    while [ -d "$dir" ]; do
        # When the disk is full the output is dropped, because tmux would otherwise hoard it.
        counts=$(dd bs=32768 count=256 2>&1 >>"$log") || counts=$(dd bs=32768 count=16 2>&1 >/dev/null)
        case $counts in 0+0*) break ;; esac
        [ $(($(wc -c <"$log") + 0)) -lt $part_size ] || rotate
    done
    record unplugged
    # The pane has been taken from under the command. What ignores the hang-up may yet finish its work.
    [ -d "$dir" ] && [ ! -e "$dir/screen" ] && sleep 0.5 && ! find_pane && [ "$(marked)" ] && record outlived
}

# `af signal` on the session itself starts no Python; the rest goes to the real af.
af() {
    if [ "${1-}" = signal ] && [ "${2-}" = "$id" ] && { [ "${3-}" = "done" ] || [ "${3-}" = awaiting-input ]; }; then
        case $#:${4-} in
        3:) signal "$3" && exit ;;
        5:--result) signal "$3" "$5" && exit ;;
        esac
    fi
    if [ -z "$af_command" ]; then
        echo "af: not installed on this host; only 'af signal \"\$AF_SESSION_ID\" done|awaiting-input [--result TEXT]' works here" >&2
        exit 4
    fi
    export AF_SOCKET="${AF_SOCKET:-$socket}" AF_DATA_DIR="${AF_DATA_DIR:-$data}"
    eval "exec $af_command \"\$@\""
}

case ${0##*/} in
af) af "$@" ;;
af-hook) set -- hook "$@" ;;
esac
PATH=$PATH:/usr/bin:/bin
umask 077
case $1 in
record) record "$2" "${3-}" ;;
signal) signal "$2" "${3-}" ;;
run) run ;;
*)
    # An agent may act on what a hook prints or returns, and tmux shows both in the pane.
    case $1 in
    hook) record "hook:$2" "${3--}" ;;
    log | reap)
        if [ "$1" = log ]; then copy_output; else reap; fi
        # tmux can start nothing for a session that has gone.
        lacks_watcher && exec /bin/sh "$dir/watch.sh"
        ;;
    check-server) check_server ;;
    resize | attached)
        [ "$1" = resize ] || record attached
        record resize
        { sleep 0.8 && find_pane && record resized "$(tmx display -p -t "$target" '#{pane_width} #{pane_height}')"; } </dev/null &
        ;;
    esac >/dev/null 2>&1
    exit 0
    ;;
esac
