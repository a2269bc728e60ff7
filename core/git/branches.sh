# Prints the id and the branch of each agent that is in a worktree of its own, for each `locate ID ROOT FOLDERS`.
# Uses: git/whereabouts
# Inputs: locate_each()
# Replies: ok
locate() {
    root=$2
    top=$(checkouts_of "$3" | head -n 1)
    [ "$top" = "$root" ] || printf '%s %s\n' "$1" "$(branch_now "$top")"
} 2>/dev/null
begin_reply ok
locate_each
