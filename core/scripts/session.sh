# A session's own copy of what runs beside its agent, so that upgrading af never changes a running session.
# It is also `af` and `af-hook` on the agent's PATH.
# Inputs: id data socket log_cap af_command
dir=$data/sessions/$id
log=$data/logs/$id.log
target="=af-$id:"
part_size=8388608

tmx() {
    { read -r program && read -r socket_path; } <"$dir/tmux" && "$program" -u -S "$socket_path" "$@"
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
    # The first newline parts this event from one that a full disk tore.
    line="
$(date +%s.%N) $((size + 0)) $1 $payload
"
    if [ ${#line} -lt 250 ]; then
        printf %s "$line" >>"$dir/events" || return
    else
        printf %s "$line" >"$dir/event.$$" && dd if="$dir/event.$$" bs=33554432 2>/dev/null >>"$dir/events"
        written=$?
        rm -f "$dir/event.$$"
        [ $written = 0 ] || return
    fi
    echo >>"$data/sockets/$socket/wake"
}

# signal STATE [RESULT|-]. What the agent printed before it signalled must reach the log first.
signal() {
    tmx display -p '' >/dev/null 2>&1
    for _ in 1 2 3 4 5; do
        before=${size-}
        size=$(wc -c <"$log")
        [ "$size" = "$before" ] && break
    done
    if [ "${2-}" = - ]; then { printf '%s ' "$1" && cat; } | record signal -; else record signal "$1 ${2-}"; fi
}

# The pane's process. It outlives the agent to record the exit code, which tmux 3.3a can lose.
run() {
    stopped=
    trap : INT QUIT
    trap 'stopped=stopped' TERM
    exec 3>&2 2>/dev/null
    for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e "$dir/logging" ] || sleep 0.01; done
    (exec env -i TERM="$TERM" /bin/sh "$dir/launch" 2>&3 3>&-)
    code=$?
    record exit "$code $stopped"
    tmx run-shell -b -t "$target" '/bin/sh #{q:session_path}/session.sh reap' >/dev/null
    exit $code
}

drop_oldest_parts() {
    total=0 older=$1
    while [ -e "$data/logs/$id.$older.log.gz" ]; do
        total=$((total + $(wc -c <"$data/logs/$id.$older.log.gz")))
        [ $total -le "$log_cap" ] || rm -f "$data/logs/$id.$older.log.gz"
        older=$((older - 1))
    done
}

rotate() {
    wait
    part=$(($(cat "$dir/parts" 2>/dev/null) + 1))
    while [ -e "$data/logs/$id.$part.log" ] || [ -e "$data/logs/$id.$part.log.gz" ]; do part=$((part + 1)); done
    mv "$log" "$data/logs/$id.$part.log" || return
    true >>"$log"
    echo $part >"$dir/parts"
    record rotate
    { gzip -1 "$data/logs/$id.$part.log" && [ "$log_cap" -gt 0 ] && drop_oldest_parts $part; } </dev/null &
}

# Copies the pane's output to the log. `dd` passes each read on at once, and stops now and then to rotate.
copy_output() {
    export LC_ALL=C
    true >"$dir/logging"
    while [ -d "$dir" ]; do
        # When the disk is full the output is dropped, because tmux would otherwise hoard it.
        counts=$(dd bs=32768 count=256 2>&1 >>"$log") || counts=$(dd bs=32768 count=16 2>&1 >/dev/null)
        case $counts in 0+0*) break ;; esac
        [ $(($(wc -c <"$log") + 0)) -lt $part_size ] || rotate
    done
    record unplugged
}

# Keeps a dead pane's last screen and removes the pane.
reap() {
    for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
        pane=$(tmx list-panes -t "$target" -F '#{pane_dead} #{pane_dead_status}') || return
        case $pane in
        1*)
            tmx capture-pane -p -e -S -1 -t "$target" >"$dir/screen.$$" && mv "$dir/screen.$$" "$dir/screen"
            rm -f "$dir/screen.$$"
            code=${pane#1 }
            record exit "${code:--1}"
            tmx if -F -t "$target" '#{pane_dead}' "kill-session -t =af-$id"
            return
            ;;
        esac
        sleep 0.02
    done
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
    log) copy_output ;;
    reap) reap ;;
    resize)
        record resize
        { sleep 0.8 && record resized "$(tmx list-panes -t "$target" -F '#{pane_width} #{pane_height}')"; } </dev/null &
        ;;
    esac >/dev/null 2>&1
    exit 0
    ;;
esac
