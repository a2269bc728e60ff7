# The session's own pane. Someone may add windows and splits, so it is known by the command that started it.
# Whatever uses this defines `tmx` and `record`.
# Inputs: id data
is_own="#{==:#{pane_start_command},/bin/sh ./session.sh run $id}"
# A tmux condition. Pasting into a dead pane crashes the server, so tmux itself checks, where there is no race.
alive="#{&&:$is_own,#{==:#{pane_dead},0}}"

# Sets `target`, `pane_dead`, `pane_pid`, `pane_tty` and `pane_status`. It fails if there is no such pane.
find_pane() {
    # Not a here-document, which an older bash keeps in a file: on a full disk, every pane would seem to be missing.
    # shellcheck disable=SC2046
    set -- $(tmx list-panes -s -t "=af-$id:" -f "$is_own" \
        -F '#{pane_id} #{pane_dead} #{pane_pid} #{?pane_tty,#{pane_tty},-} #{pane_dead_status}' 2>/dev/null)
    pane_id=${1-} pane_dead=${2-} pane_pid=${3-} pane_tty=${4-} pane_status=${5-}
    target="=af-$id:.$pane_id"
    [ "$pane_id" ]
}

pane_is_alive() { find_pane && [ "$pane_dead" = 0 ]; }

# A stopped server keeps its clients waiting for ever, so the client is given up on, not waited for.
tmux_answers() (
    sleep 4 &
    timer=$!
    { tmx display -p ''; kill -s KILL $timer; } &
    ! wait $timer
) >/dev/null 2>&1

# Prints tmux commands that free the session's names. Panes that someone added go on, under another name.
release_names() {
    printf '%s ; ' "set -u -t =af-$id: @af_name" "set-hook -u -t =af-$id: client-resized" \
        "set-hook -u -t =af-$id: client-attached"
    printf %s "rename-session -t =af-$id: was-af-$id-$$"
}

# Keeps a dead pane's last screen and removes the pane.
reap() {
    for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
        if ! find_pane; then
            # tmux checks again that the pane is missing, since the session may have been resumed meanwhile.
            tmx if -F -t "=af-$id:" "#{&&:#{==:#{session_name},af-$id},#{==:#{W:#{P:#{?$is_own,1,}}},}}" "$(release_names)"
            return
        elif [ "$pane_dead" = 1 ]; then
            saved=$data/sessions/$id/screen
            (umask 077 && tmx capture-pane -p -e -S -1 -t "$target" >"$saved.$$") && mv "$saved.$$" "$saved"
            rm -f "$saved.$$"
            record exit "${pane_status:--1}"
            tmx if -F -t "$target" "#{&&:$is_own,#{pane_dead}}" "$(release_names) ; kill-pane -t $pane_id"
            return
        fi
        sleep 0.02
    done
} 2>/dev/null
