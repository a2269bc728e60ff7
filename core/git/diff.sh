# Prints what changed since the session started.
# Uses: git/compare
# Inputs: root base limit
# Replies: ok no-folder git
cd "$root" 2>/dev/null || reply no-folder
[ -e .git ] || reply git "it is no longer a repository"
patch=$(mktemp "${TMPDIR:-/tmp}/af-patch.XXXXXX") || reply git "the temporary folder cannot be written"
trap 'rm -f "$patch"' EXIT
said=$(compare "$base" -p 2>&1 >"$patch") || reply git "$(printf '%s\n' "$said" | tail -n 1)"
begin_reply ok
head -c "$limit" "$patch"
