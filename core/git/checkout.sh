# Records what a session in a plain checkout starts from.
# Uses: git/baseline
# Inputs: work_dir
# Replies: ok none
cd "$work_dir" 2>/dev/null && root=$(git rev-parse --show-toplevel 2>/dev/null) && [ "$root" ] && cd "$root" || reply none
begin_reply ok
printf '%s\0%s\0%s' "$root" "$(git rev-parse -q --verify HEAD)" "$(current_branch)"
start_baseline
