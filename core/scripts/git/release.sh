# Removes the worktrees, and then the branches, that af made for sessions that no longer exist, unless they hold work.
# With no `ids` it takes all that are too old to be a session that is opening. `unused` says that no agent ever ran there.
# Prints `ID<tab>WHAT<tab>WHY<tab>BRANCH<tab>FOLDER` for each, where WHAT is removed, worktree (kept) or branch (kept).
# Uses: git/common
# Inputs: ids unused
# Replies: ok
umask 077

# is_merged COMMIT: into the branch that it began from, the one that the user is on, or a remote's default branch.
is_merged() {
    [ "$1" != "$base" ] || return 0
    defaults=$(git -C "$origin" for-each-ref --format='%(refname)' 'refs/remotes/*/HEAD')
    for into in $parent $(git -C "$origin" symbolic-ref -q HEAD) $defaults; do
        [ "$into" != "refs/heads/$branch" ] && git -C "$origin" merge-base --is-ancestor "$1" "$into" && return
    done
    return 1
}

# Prints nothing only if every check ran and found nothing.
unsaved_work() {
    cd "$root" && [ -e .git ] && state=$(look status --porcelain -unormal --ignore-submodules=none) ||
        { echo "files that git cannot check" && return; }
    case $state in
    '') ;;
    '??'*) echo "untracked files" && return ;;
    *) echo "uncommitted changes" && return ;;
    esac
    look ls-files -v | sed -n 's/^[a-zS] //p' | while IFS= read -r path; do
        case $path in \"*) ;; *) [ -e "$path" ] || continue ;; esac
        echo "files that git was told not to check" && break
    done | grep . && return
    look ls-files -o -i --exclude-standard >"$facts/paths" || { echo "files that git cannot check" && return; }
    # A path that ends in a slash is a repository of its own, whose files are not listed.
    new=$({ grep '/$' "$facts/paths" || stamps "$facts/paths" | unlisted "$facts/ignored" | cut -f3; } | head -n 1)
    [ -z "$new" ] || { printf '%s\n' "new or changed ignored files, such as $new" && return; }
    is_merged "$(git rev-parse HEAD)" || echo "commits that are not merged"
}

tell() { printf '%s\t%s\t%s\t%s\t%s\n' "$id" "$1" "${2-}" "$branch" "$root"; }

release() {
    facts=$data/checkouts/$id
    [ ! -e "$data/sessions/$id" ] || return
    rm -rf "$data/baselines/$id"
    { IFS= read -r root && IFS= read -r origin && read -r branch && read -r own_branch && read -r parent &&
        read -r base; } <"$facts/worktree" || return
    if [ -d "$root" ]; then
        if find "$data/sessions" -name recipe.json -exec grep -lF "/worktrees/${root##*/}" {} + | grep -q .; then
            why="another session in it"
        elif [ -z "$unused" ]; then
            why=$(unsaved_work)
        fi
        [ "$why" ] || git -C "$origin" worktree remove ${unused:+--force} "$root" || why="something that git will not remove, such as a lock or a submodule"
        [ -z "$why" ] || { tell worktree "$why" && return; }
    else
        git -C "$origin" worktree remove "$root"
    fi
    rm -rf "$facts"
    if [ "$own_branch" ] && tip=$(git -C "$origin" rev-parse -q --verify "refs/heads/$branch"); then
        is_merged "$tip" || { root=$origin && tell branch "commits that are not merged" && return; }
        # Git refuses this for a branch that is checked out somewhere.
        git -C "$origin" branch -q -D "$branch" >/dev/null
    fi
    tell removed
}

begin_reply ok
[ "$ids" ] || ids=$(cd "$data" && find checkouts/*/worktree baselines/* -prune -mmin +5 2>/dev/null | cut -d/ -f2 | sort -u)
for id in $ids; do (why='' && release) 2>/dev/null; done
