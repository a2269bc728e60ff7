# Compares a session's baseline with the files now. It needs none of the repository's commits or trees,
# and only the blobs of the files that changed.
# Uses: git/store git/whereabouts

# open_baseline CHECKOUT: points git at the index to compare with. Sets `skip`. If that index has filtered files in their
# cleaned form, it sets `cleaned` to a file that dates from the session's start.
open_baseline() {
    skip=$baseline/unread cleaned=''
    export GIT_INDEX_FILE="$baseline/index"
    if [ ! -e "$baseline/tree" ]; then
        skip=/dev/null
        [ "$1" != "$root" ] || cleaned=$data/sessions/$id/recipe.json
        copy_index "$store/start" && clear_flags || return
        if [ "$base" ]; then
            read_git read-tree -i --reset "$base" 2>/dev/null || read_git read-tree -i --reset HEAD
        else
            read_git read-tree --empty
        fi
    elif [ -s "$baseline/tree" ]; then
        # Version 0.5.0 recorded this one.
        cleaned=$baseline/tree
        clear_flags || true
    elif [ -s "$skip" ]; then
        # A filtered file that was past the limits stays flagged until its stamp changes.
        cut -f3 "$skip" >"$store/stamped"
        stamps "$store/stamped" | unlisted "$skip" | cut -f3 >"$store/moved"
        [ -s "$store/moved" ] || return 0
        read_git ls-files | columns 'part == "moved" { moved[$0]; next } $0 in moved' part=moved "$store/moved" part=all - |
            read_git update-index --no-assume-unchanged --stdin || true
    fi
}

# Without its filter, such a file never matches the index. Its time has to say whether it changed.
pass_over_filtered() {
    list_filtered -c | columns 'part == "filtered" { filtered[$0]; next } $1 ~ /M$/ && $2 in filtered { print $2 }' \
        part=filtered - part=changes "$store/tracked" | while IFS= read -r path; do
        # shellcheck disable=SC3013
        if [ -f "$path" ] && [ ! "$path" -nt "$cleaned" ]; then printf '%s\n' "$path"; fi
    done | columns 'part == "same" { same[$0]; next } !($2 in same)' part=same - part=changes "$store/tracked" >"$store/present" &&
        mv "$store/present" "$store/tracked"
}

# A file that has been added by force is ignored, so nothing else would list it.
list_new() {
    read_git ls-files -o --exclude-standard >"$store/paths" && read_checkout ls-files -c -i --exclude-standard >"$store/forced" || return
    [ -s "$store/forced" ] || return 0
    read_git ls-files -c -i --exclude-standard >"$store/known" && unlisted "$store/known" <"$store/forced" >>"$store/paths"
}

# Prints $store/old. A pruned blob gives way to that file in the session's first commit, or else to an empty one.
old_entries() {
    grep -q '^[0-9]* missing' "$store/old" || { cat "$store/old" && return; }
    read_git ls-tree -r "$base" 2>/dev/null | columns -v empty="$(write hash-object -w --stdin </dev/null)" '
        { split($1, word, " ") }
        part == "base" { if (word[2] == "blob") blob[$2] = word[3]; next }
        { print word[1], (word[2] != "missing" ? word[2] : $2 in blob ? blob[$2] : empty) FS $2 }' part=base - part=old "$store/old"
}

# The commit that this worktree was on when the session first started or, if it is newer, the one it was made from.
worktree_base() {
    started=$(LC_ALL=C awk '$3 == "start" { printf "%d", $1 - 1; exit }' "$data/sessions/$id/events")
    git rev-parse -q --verify "HEAD@{$started +0000}" || git merge-base HEAD "$base"
} 2>/dev/null

# compare CHECKOUT OPTION...: the commit `base` stands in for what the baseline lacks. Call it in a subshell.
# A worktree that the agent moved to has no baseline.
compare() {
    umask 077
    top=$1 baseline=$data/baselines/$id
    shift
    cd "$top" || return
    [ "$top" = "$root" ] || { baseline=/dev/null && base=$(worktree_base || git rev-parse -q --verify HEAD); }
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/af-diff.XXXXXX") || return
    trap 'rm -rf "$scratch"' EXIT
    use_store "$scratch" "$baseline" && open_baseline "$top" && list_changes && list_new || return
    [ -z "$cleaned" ] || [ -z "$filters" ] || pass_over_filtered || return
    [ -s "$store/tracked" ] || [ -s "$store/paths" ] || return 0
    # From here on the index has only the files that changed: first as they were, and then as they are.
    GIT_INDEX_FILE=$store/index
    [ ! -s "$store/tracked" ] || { fetch_old && old_entries | read_git update-index --index-info; } || return
    tree=$(write write-tree --missing-ok) && take_in "$skip" 10000 67108864 || return
    if [ -s "$store/unread" ]; then
        # These show as binary files.
        blob=$(printf '\0not read by af' | write hash-object -w --stdin)
        columns -v blob="$blob" '{ print "100644 " blob FS $3 }' "$store/unread" | read_git update-index --add --replace --index-info
    fi
    read_git diff-index --cached -M --no-ext-diff --no-textconv "$@" "$tree" --
}
