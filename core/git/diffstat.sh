# Prints the id, the branch and how much has changed, for each `diffstat ID ROOT BASE FOLDERS` in `diffstat_each`.
# The figures are those of the checkout that diff.sh shows.
# Uses: git/compare
# Inputs: diffstat_each()
# Replies: ok
diffstat() (
    id=$1 root=$2 base=$3
    [ -e "$root/.git" ] && checkouts=$(checkouts_of "$4") || exit
    counts=$(printf '%s\n' "$checkouts" | while IFS= read -r checkout; do
        found=$(compare "$checkout" --shortstat </dev/null) || exit
        [ -z "$found" ] || { printf %s "$found" && break; }
    done) || exit
    printf '%s %s %s\n' "$id" "$(branch_now "$checkouts")" "$counts"
) 2>/dev/null
begin_reply ok
diffstat_each
