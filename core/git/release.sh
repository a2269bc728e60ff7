# Removes the worktrees, and then the branches, that af made for sessions that no longer exist. A `prove_` function
# returns if no work would be lost. Otherwise it calls `keep`, which reports why and ends that worktree's clean-up.
# With no `ids`, it takes all that are over five minutes old: a newer one may belong to a session that is opening.
# Prints `ID<tab>WHAT<tab>WHY<tab>BRANCH<tab>FOLDER` for each. WHAT is `removed`, or what was kept: `worktree`,
# `branch` or `record`. A record is git's own folder for a worktree, under .git/worktrees, and can outlast it.
# Uses: git/prove_files git/prove_record git/prove_commits git/prove_unused
# Inputs: ids
# Replies: ok
umask 077
# A Mac's `cut` and `sed` stop at bytes that are not valid text.
export LC_ALL=C

# is_still FOLDER INVENTORY [TEST...]: whether the folder still matches the inventory that the checks took.
is_still() {
    folder=$1 list=$2
    shift 2
    inventory "$folder" "$@" >"$work/again" && cmp -s "$work/again" "$work/$list"
}

remove_worktree() {
    prove_no_session
    # shellcheck disable=SC3013
    [ ! -L "$root" ] && [ -f "$root/.git" ] && [ "$(read_git -C "$root" rev-parse --absolute-git-dir)" -ef "$git_dir" ] ||
        cannot_check files
    prove_record
    prove_files
    prove_commits
    prove_no_process
    # A process may have written and ended while the checks ran.
    is_still "$root" files ! -type d && is_still "$git_dir" git-files || keep "files that are still changing"
    # All is accounted for by now. Without --force, git would run its filters, and refuse the set-up's own files.
    in_origin worktree remove --force "$root" || keep "something that git will not remove"
}

remove_record() {
    subject=record
    case $recorded_path in /*) ;; *) recorded_path=$git_dir/$recorded_path ;; esac
    [ ! -e "$recorded_path" ] || keep "been moved to ${recorded_path%/.git}"
    prove_record
    prove_commits
    prove_no_process
    rm -rf "$git_dir"
}

remove_branch() {
    tip=$(in_origin rev-parse -q --verify "refs/heads/$branch") || return 0
    # `tell` names $root, and a branch that is kept is to be found in the repository, not in the removed worktree.
    subject=branch folder=$root root=$origin
    prove_branch "$tip"
    # Git refuses this for a branch that is checked out somewhere.
    [ "$(in_origin rev-parse "refs/heads/$branch")" = "$tip" ] && git -C "$origin" branch -q -D -- "$branch" ||
        keep "a checkout that uses it"
    root=$folder
}

release() (
    facts=$data/checkouts/$id subject=worktree
    [ ! -e "$data/sessions/$id" ] || exit
    rm -rf "$data/baselines/$id"
    { IFS= read -r root && IFS= read -r origin && read -r branch && read -r own_branch && read -r parent &&
        read -r base; } <"$facts/worktree" || exit
    work=$(mktemp -d "${TMPDIR:-/tmp}/af-check.XXXXXX") || keep "files that af cannot check without a temporary folder"
    trap 'rm -rf "$work"' EXIT
    find_record
    if [ -e "$root" ] || [ -L "$root" ]; then
        remove_worktree
    elif [ "$git_dir" ]; then
        remove_record
    fi
    rm -rf "$facts"
    [ -z "$own_branch" ] || remove_branch
    tell removed
)

begin_reply ok
[ "$ids" ] || ids=$(cd "$data" && find checkouts/*/worktree baselines/* -prune -mmin +5 2>/dev/null | cut -d/ -f2 | sort -u)
for id in $ids; do release 3>&1 >/dev/null 2>&1; done
