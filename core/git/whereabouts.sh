# Finds the checkouts that an agent has worked in: the session's own, at `root`, and worktrees that it moved to.
# Paths are compared as files, since a link such as a Mac's /tmp, or a letter's case, gives one folder many names.
# Uses: git/common
root=${root-}

common_folder() { git -C "$1" rev-parse --path-format=absolute --git-common-dir; }

# is_agents_worktree TOP: a linked worktree of the session's repository, and not one of af's.
# shellcheck disable=SC3013
is_agents_worktree() {
    [ -f "$1/.git" ] && [ ! "$1/.." -ef "$data/worktrees" ] && common=$(common_folder "$1") &&
        [ "$common" -ef "$(common_folder "$root")" ] && [ ! "$common" -ef "$(git -C "$1" rev-parse --absolute-git-dir)" ]
} 2>/dev/null

# checkouts_of FOLDERS: the top of each folder's checkout, once, a line each. Other repositories are passed over.
# If that leaves none, it prints `root`.
checkouts_of() {
    printf '%s\n' "$1" | while IFS= read -r top; do
        # The folder itself may have been deleted since.
        while [ "$top" ] && [ ! -e "$top/.git" ]; do top=${top%/*}; done
        # shellcheck disable=SC3013
        if [ "$top" -ef "$root" ]; then printf '%s\n' "$root"; elif [ "$top" ]; then (cd "$top" && pwd -P); fi
    done | LC_ALL=C awk '!seen[$0]++' | {
        found=''
        while IFS= read -r top; do
            [ "$top" = "$root" ] || is_agents_worktree "$top" || continue
            printf '%s\n' "$top" && found=1
        done
        [ "$found" ] || printf '%s\n' "$root"
    }
}

# branch_now CHECKOUTS: that of the first, where the agent is.
branch_now() { printf '%s\n' "$1" | { IFS= read -r top && cd "$top" && current_branch; }; }
