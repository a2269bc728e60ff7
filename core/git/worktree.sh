# Makes a session's worktree, or leaves nothing. `configure` sets `copy` and `setup`.
# A fork of the session `source` also gets what is not committed in `work_dir`, and has the same target.
# Uses: git/baseline git/inventory
# Inputs: work_dir branch slug source configure() print_environment()
# Replies: ok no-git no-folder no-repository no-commits bad-branch other-case in-use git copy setup too-large disk
command -v git >/dev/null || reply no-git
cd "$work_dir" 2>/dev/null || reply no-folder
top=$(LC_ALL=C git rev-parse --show-toplevel 2>&1) && [ "$top" ] || reply no-repository "$top"
prefix=$(git rev-parse --show-prefix)
cd "$top" || reply no-folder
base=$(git rev-parse -q --verify HEAD) || reply no-commits
parent=$(git symbolic-ref -q HEAD)
[ ! -f "$data/checkouts/$source/worktree" ] || parent=$(sed -n 5p "$data/checkouts/$source/worktree")
# The main checkout, since this one may be another session's worktree and go first.
origin=$(cd "$(git rev-parse --git-common-dir)" && pwd -P)
origin=${origin%/.git}
root=$data/worktrees/$(printf %s "${origin##*/}" | LC_ALL=C tr -c 'A-Za-z0-9_.-' - | cut -c1-60)-$id
facts=$data/checkouts/$id
(umask 077 && mkdir -p "$data/worktrees" "$facts") || reply disk

# uncommitted [-z]: the paths that may differ from HEAD.
uncommitted() { read_git diff-index "$@" --name-only --ignore-submodules HEAD -- && read_git ls-files "$@" -o --exclude-standard; }
if [ "$source" ]; then
    if has_gnu_stat; then set -- -c %s; else set -- -f %z; fi
    megabytes=$(uncommitted -z | xargs -0 stat "$@" -- . 2>/dev/null | awk '{ sum += $1 } END { printf "%d", sum / 1048576 }')
    [ "$megabytes" -le 1024 ] || { rm -rf "$facts" && reply too-large; }
fi

# Git's hooks and filters, and the set-up, need the PATH that a session has.
exports=$(print_environment)
environment() {
    eval "$exports" 2>/dev/null
    forget_repository
}

own_branch='' said=''
give_up() {
    cd "$top" || exit
    [ ! -e "$root" ] || git worktree remove --force --force "$root" >/dev/null 2>&1
    [ -z "$own_branch" ] || git update-ref -d "refs/heads/$branch" "$base" >/dev/null 2>&1
    rm -rf "$facts"
    reply "$@"
}
create() { said=$(LC_ALL=C git branch --no-track --create-reflog -- "$1" "$base" 2>&1) && branch=$1 own_branch=1; }
user_of_branch() { git worktree list --porcelain | awk -v ref="branch refs/heads/$branch" '/^worktree / { at = substr($0, 10) } $0 == ref { print at; exit }'; }
# On a disk that ignores case, as a Mac's does, git would mistake either of two such branches for the other.
in_other_case() {
    [ "$(git config --bool core.ignoreCase)" = true ] &&
        git for-each-ref --format='%(refname:lstrip=2)' refs/heads | grep -ixF -e "$branch" | grep -vxF -e "$branch"
}

if [ -z "$branch" ]; then
    create "af/$slug" || create "af/$slug-$id" || create "af-$slug-$id" || give_up git "$said"
else
    [ "$(git check-ref-format --branch "$branch" 2>/dev/null)" = "$branch" ] || give_up bad-branch
    twin=$(in_other_case) && give_up other-case "$twin"
    create "$branch" || base=$(git rev-parse -q --verify "refs/heads/$branch") || give_up git "$said"
fi
# Git can trip over another worktree that is being added at the same moment.
# Clean-up reads the reflog, and git adds to one that exists even where reflogs are switched off.
for tries_left in 3 2 1 0; do
    user=$(user_of_branch 2>/dev/null)
    [ -z "$user" ] || { own_branch='' && give_up in-use "$user"; }
    said=$(environment && LC_ALL=C git -c core.logAllRefUpdates=true worktree add -q "$root" "$branch" 2>&1) && break
    [ $tries_left != 0 ] && [ ! -e "$root" ] || give_up git "$said"
    sleep 0.1
done

# This comes before the set-up, which may add links that lead out of the worktree.
if [ "$source" ]; then
    (umask 077 && uncommitted >"$facts/carried") || give_up disk
    said=$(uncommitted -z | xargs -0 sh -c 'for path; do
        [ ! -d "$0/$path" ] || [ -L "$0/$path" ] || [ -d "$path" ] || rm -rf "$0/$path" || exit
        rm -f "$0/$path" 2>/dev/null
        [ -f "$path" ] || [ -L "$path" ] || continue
        mkdir -p "$(dirname "$0/$path")" && cp -pRP "./$path" "$0/$path" || exit
    done' "$root" 2>&1) || give_up copy "$said"
fi

# is_repository PATH|NAME
is_repository() {
    # shellcheck disable=SC3013
    case $1 in /*) [ "$1" -ef "$origin" ] || [ "$1" -ef "$top" ] ;; *) [ "$1" = "${origin##*/}" ] ;; esac
}
copy='' setup=''
configure
said=$(
    IFS='
'
    for path in $copy; do
        [ -e "$path" ] && [ ! -e "$root/$path" ] || continue
        mkdir -p "$(dirname "$root/$path")" 2>&1 && cp -pRH "./${path%/}" "$root/${path%/}" 2>&1 || exit
    done
) || give_up copy "$said"
cd "$root" && mkdir -p "./$prefix" || give_up disk
if [ "$setup" ]; then
    (umask 077 && true >"$facts/setup.log")
    (environment && AF_REPOSITORY=$top exec /bin/sh -c "$setup") >"$facts/setup.log" 2>&1 ||
        give_up setup "$? $(grep . "$facts/setup.log" | tail -n 1)"
fi

# Files that are still as they are at this moment are nobody's work. One that cannot be listed will count as new.
umask 077
inventory "$root" ! -type d >"$facts/files" 2>/dev/null
if [ "$source" ]; then
    columns 'part == "carried" { work[$0]; next } !($7 in work)' part=carried "$facts/carried" part=all "$facts/files" \
        >"$facts/others" && mv "$facts/others" "$facts/files" && rm "$facts/carried" || give_up disk
fi
git_dir=$(git rev-parse --absolute-git-dir) && inventory "$git_dir" >"$facts/git-files" 2>/dev/null
# Version 0.5.0 would delete ignored files unchecked if its own list of them were missing.
{
    true >"$facts/ignored" &&
        printf '%s\n' "$root" "$origin" "$branch" "$own_branch" "$parent" "$base" >"$facts/worktree"
} || give_up disk
# Where times are whole seconds, an edit in this second would leave no trace.
case $(modified_at "$facts/worktree") in *.000000000*) sleep 1 ;; esac
begin_reply ok
printf '%s\0%s\0%s\0%s\0%s' "$root" "$base" "$branch" "$origin" "$prefix"
start_baseline
