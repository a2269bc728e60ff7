# Proves that each commit which a worktree or its branch has been on outlives them.
# Uses: git/proof

# Replacements and grafts could make a commit look merged.
export GIT_NO_REPLACE_OBJECTS=1 GIT_GRAFT_FILE=/dev/null/none

remote_defaults() { in_origin for-each-ref --format='%(refname)' 'refs/remotes/*/HEAD'; }

# is_merged COMMIT: into the branch that it began from, the one that the user is on, or a remote's default branch.
is_merged() {
    [ "$1" != "$base" ] || return 0
    for into in $parent $(in_origin symbolic-ref -q HEAD) $(remote_defaults); do
        [ "$into" != "refs/heads/$branch" ] && in_origin merge-base --is-ancestor "$1" "$into" && return
    done
    return 1
}

# read_reflog GIT_DIR REF: `made COMMIT` or `seen COMMIT` for each that the ref has been on.
read_reflog() {
    if [ -e "$1/logs/$2" ]; then
        # Only the file has the commit that each entry moved from.
        cat "$1/logs/$2"
    elif read_git --git-dir="$1" reflog exists "$2"; then
        read_git --git-dir="$1" log -g --no-show-signature --format='0 %H%x09%gs' "$2" --
    fi >"$work/reflog" || return
    columns '{
        split($1, commit, " ")
        moved = $2 ~ /^(checkout|reset|branch|Branch):|^[^:]*: [Ff]ast-forward|^[^:]*\((start|finish|abort|reset)\):|^$/
        if (commit[1] !~ /^0+$/) print "seen", commit[1]
        if (commit[2] !~ /^0+$/) print (moved ? "seen" : "made"), commit[2] }' "$work/reflog"
}

description_of() { in_origin log -1 --no-show-signature --format='%an %ae %at %B' "$1" --; }

# patch_of COMMIT: without what a rebase changes, which is the blobs' names and the lines' numbers.
patch_of() {
    in_origin diff-tree -p --root --binary --no-commit-id "$1" >"$work/patch" && LC_ALL=C sed '/^index /d; s/^@@ .*/@@/' "$work/patch"
}

# holds_change COMMIT COPY: the copy has each file that the commit changed just as it left it, or the very same patch.
holds_change() {
    in_origin diff-tree -r --root --name-only --no-commit-id "$1" >"$work/names" &&
        in_origin diff-tree -r --name-only "$1" "$2" >>"$work/names" || return
    columns 'seen[$0]++ { exit 1 }' "$work/names" ||
        { patch_of "$1" >"$work/ours" && patch_of "$2" >"$work/theirs" && cmp -s "$work/ours" "$work/theirs"; }
}

# has_copy COMMIT: a rebase, an amend or a cherry-pick left a lasting commit with its author, message and change.
has_copy() {
    ! in_origin rev-parse -q --verify "$1^2" >/dev/null && description=$(description_of "$1") &&
        written=$(in_origin log -1 --no-show-signature --format=%at "$1" --) || return
    for copy in $(in_origin log --no-show-signature --stdin --format='%at %H' "^$1" <"$work/lasting" | sed -n "s/^$written //p"); do
        [ "$(description_of "$copy")" = "$description" ] && holds_change "$1" "$copy" && return
    done
    return 1
}

# prove_history [REF]: accounts for the commits in $work/history without the help of REF.
# One that was made here needs a branch, a tag or a remote's default branch. For one that was only seen,
# any remote's branch or the user's own reflog will do.
prove_history() {
    in_origin for-each-ref --format='%(objectname)%09%(refname)' refs/heads refs/tags refs/remotes >"$work/refs" &&
        columns -v going="${1-}" '$2 != going && $2 !~ /^refs\/remotes\// || $2 ~ /\/HEAD$/ { print $1 }' "$work/refs" >"$work/lasting" &&
        {
            sed -n 's/^made //p' "$work/history" && sed 's/^/^/' "$work/lasting" && echo "^$base"
        } >"$work/made" && {
        cut -d' ' -f2 "$work/history" && columns -v going="${1-}" '$2 != going { print "^" $1 }' "$work/refs" &&
            for ref in HEAD $parent; do
                [ "$ref" = "${1-}" ] || in_origin rev-list -g "$ref" -- | sed 's/^/^/'
            done
    } >"$work/seen" || cannot_check commits
    # A commit that git has already pruned is past saving.
    left=$(for list in made seen; do in_origin rev-list --ignore-missing --stdin <"$work/$list" || exit; done) || cannot_check commits
    for commit in $(printf '%s\n' "$left" | awk '!seen[$0]++'); do
        has_copy "$commit" ||
            keep "commits that are not merged and on no branch (left behind, reset or rewritten), such as $(printf %.12s "$commit")"
    done
}

# True if the worktree's reflog can have lost no entry that matters. Git replaces the file to expire entries,
# which shows in the folder's time.
reflog_is_whole() {
    columns '$7 !~ /^(index|logs|logs\/HEAD|FETCH_HEAD)$/ { exit 1 }' "$work/git-touched" && [ "$head" = "$base" ] && return
    columns '$7 == "logs" { exit 1 }' "$work/git-touched" && LC_ALL=C awk -v head="$head" '
        NR == 1 ? $1 !~ /^0+$/ : $1 "" != last && $1 !~ /^0+$/ { gap = 1 } { last = $2 "" }
        END { exit gap || last != head }' "$git_dir/logs/HEAD"
}

# With no whole reflog, any stray commit that is newer than the worktree or built on its start may be its own.
prove_no_strays() {
    began=$(date -r "$git_dir/commondir" +%s) &&
        in_origin fsck --connectivity-only --dangling --no-progress >"$work/fsck" || cannot_check commits
    for commit in $(sed -n 's/^dangling commit //p' "$work/fsck"); do
        about=$(in_origin log -1 --no-show-signature --format='%ct %s' "$commit" --) || cannot_check commits
        # Each stash that is popped leaves one.
        case ${about#* } in 'WIP on '* | 'On '*) in_origin rev-parse -q --verify "$commit^2" >/dev/null && continue ;; esac
        [ "${about%% *}" -lt "$began" ] && ! in_origin merge-base --is-ancestor "$base" "$commit" ||
            keep "gaps in its reflog, and the repository has commits on no branch, such as $(printf %.12s "$commit")"
    done
}

prove_no_stash() {
    in_origin rev-parse -q --verify refs/stash >/dev/null || return 0
    stashes=$(in_origin log -g --no-show-signature --format=%s refs/stash --) || cannot_check stashes
    case $stashes in *"WIP on $branch: "* | *"On $branch: "*) keep "changes in a stash (see git stash list)" ;; esac
}

prove_commits() {
    head=$(in_record rev-parse -q --verify HEAD) && read_reflog "$git_dir" HEAD >"$work/history" || cannot_check commits
    if [ -d "$root" ] && ! is_merged "$head"; then
        ! grep -q "^made $head" "$work/history" && [ "$(in_record symbolic-ref -q HEAD)" != "refs/heads/$branch" ] ||
            keep "commits that are not merged"
    fi
    for name in HEAD ORIG_HEAD REBASE_HEAD; do
        if commit=$(in_record rev-parse -q --verify "$name"); then echo "seen $commit" || cannot_check commits; fi
    done >>"$work/history"
    prove_history
    reflog_is_whole || prove_no_strays
    prove_no_stash
}

# prove_branch TIP
prove_branch() {
    is_merged "$1" || keep "commits that are not merged"
    common=$(in_origin rev-parse --path-format=absolute --git-common-dir) &&
        { read_reflog "$common" "refs/heads/$branch" && echo "seen $1"; } >"$work/history" || cannot_check commits
    prove_history "refs/heads/$branch"
}
