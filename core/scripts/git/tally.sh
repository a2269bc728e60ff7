# tally ID ROOT BASE: prints the id, the branch and how much has changed. The calls follow this script.
tally() (
    id=$1
    cd "$2" && [ -e .git ] && counts=$(compare "$3" --shortstat) || exit
    printf '%s %s %s\n' "$id" "$(current_branch)" "$counts"
) 2>/dev/null
echo ok
