# Prints what changed since the session started, in the latest of the agent's checkouts where anything did.
# Before that come the checkouts with changes, a line each, and a NUL.
# Uses: git/compare
# Inputs: root base folders limit
# Replies: ok no-folder git
cd "$root" 2>/dev/null || reply no-folder
[ -e .git ] || reply git "it is no longer a repository"
patch=$(mktemp "${TMPDIR:-/tmp}/af-patch.XXXXXX") || reply git "the temporary folder cannot be written"
other=$(mktemp "$patch.XXXXXX")
trap 'rm -f "$patch" "$other"' EXIT
checkouts_of "$folders" | {
    into=$patch form=-p
    set --
    while IFS= read -r checkout; do
        said=$(compare "$checkout" $form 2>&1 >"$into" </dev/null) || reply git "$(printf '%s\n' "$said" | tail -n 1)"
        [ -s "$into" ] || continue
        set -- "$@" "$checkout"
        # Of the rest, it is enough to know whether they have changed.
        into=$other form=--shortstat
    done
    begin_reply ok
    printf '%s\n' "$@"
    printf '\0'
    head -c "$limit" "$patch"
}
