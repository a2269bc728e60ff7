# Prints the id, the branch and how much has changed, for each `diffstat ID ROOT BASE` in `diffstat_each`.
# Uses: git/compare
# Inputs: diffstat_each()
# Replies: ok
diffstat() (
    id=$1
    cd "$2" && [ -e .git ] && counts=$(compare "$3" --shortstat) || exit
    printf '%s %s %s\n' "$id" "$(current_branch)" "$counts"
) 2>/dev/null
begin_reply ok
diffstat_each
