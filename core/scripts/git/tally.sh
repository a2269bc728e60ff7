# Prints the id, the branch and how much has changed, for each `tally ID ROOT BASE` in `tally_each`.
# Uses: git/compare
# Inputs: tally_each()
# Replies: ok
tally() (
    id=$1
    cd "$2" && [ -e .git ] && counts=$(compare "$3" --shortstat) || exit
    printf '%s %s %s\n' "$id" "$(current_branch)" "$counts"
) 2>/dev/null
begin_reply ok
tally_each
