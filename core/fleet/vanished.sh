# Finds out what became of a session whose pane is dead or missing.
#   restored   its server's socket had been deleted, and is back
#   hidden     it runs in a server that cannot be reached, as under another TMUX_TMPDIR
#   orphaned   its pane has gone, but its command ignored the hang-up and runs on
# `command_pid` is empty if any process of the group counts as the command. `polls` is how long one may take to end.
# Uses: fleet/need_tmux shell/pane fleet/socket
# Inputs: last_group command_pid polls
# Replies: gone restored hidden orphaned

is_in_pane() { case $(arguments_of "$last_group") in *"session.sh run $id"*) ;; *) false ;; esac }

command_runs() {
    if [ "$command_pid" ]; then [ "$(marked "$command_pid")" ]; else marked_in_group "$last_group"; fi
}

find_pane && [ "$pane_dead" = 1 ] && reap && reply gone
tries=0
while is_in_pane; do
    [ $((tries += 1)) -lt 5 ] || { restore_socket && reply restored; } || reply hidden
    sleep 0.05
done
reap
[ "$last_group" -gt 1 ] || reply gone
# A poll takes far longer with `ps` than with /proc, so the clock limits them too.
deadline=$(($(date +%s) + polls / 20))
while command_runs; do
    [ $((polls -= 1)) -gt 0 ] && [ "$(date +%s)" -le $deadline ] || reply orphaned
    sleep 0.05
done
reply gone
