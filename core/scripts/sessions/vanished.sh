# Finds out what became of a session whose pane is dead or missing.
# Uses: hosts/need_tmux
# Inputs: pane_pid
# Replies: gone hidden
/bin/sh "$dir/session.sh" reap 2>/dev/null
# A server whose socket was deleted, or is under another TMUX_TMPDIR, still runs its agents.
for _ in 1 2 3 4 5; do
    case $(arguments_of "$pane_pid") in *"session.sh run $id"*) sleep 0.05 ;; *) reply gone ;; esac
done
reply hidden
