# Records how a checkout's files are when a session starts: an index, and copies of the files' contents.
# Uses: git/store

# The repository has a filtered file only in its cleaned form, so the baseline takes the bytes on disk.
# Those past the limits are flagged, or git would read them at each refresh.
take_in_filtered() {
    list_filtered -s >"$store/entries" && cut -f2 "$store/entries" >"$store/paths" || return
    [ -s "$store/paths" ] || return 0
    stamps "$store/paths" | within_limits 1000 16777216 >"$store/changed"
    cut -f3 "$store/unread" | read_git update-index --assume-unchanged --stdin
    # An entry that is put back has no times, which makes git read its file.
    columns 'part == "read" { chosen[$0]; next } $2 in chosen' part=read "$store/changed" part=entries "$store/entries" |
        read_git update-index --index-info
    while IFS= read -r path; do
        if [ -f "$path" ]; then printf '%s\n' "$path"; fi
    done <"$store/changed" | write update-index --stdin
}

# Copies the files' blobs, which `git gc` prunes once no commit needs them. Where there are too many, those that
# are staged or from the last commits come first, as they are the ones that get rewritten.
keep_blobs() (
    # Clean-up would take a process in the worktree for somebody's job.
    cd / && scratch=$(mktemp -d "${TMPDIR:-/tmp}/af-blobs.XXXXXX") || exit
    trap 'rm -rf "$scratch"' EXIT
    mkdir "$scratch/info" "$scratch/pack" && cp "$store/all/info/alternates" "$scratch/info/" || exit
    export GIT_DIR="$git_dir" GIT_OBJECT_DIRECTORY="$scratch"
    read_git ls-files -s >"$scratch/entries"
    { read_git diff-index --cached HEAD -- && read_git rev-list -n 100 HEAD -- | read_git diff-tree --stdin -r --no-commit-id; } | columns '
        part == "absent" { absent[$0]; next }
        { split($1, word, " ") }
        part == "entries" { if (word[1] != "160000" && !($2 in absent)) wanted[word[2]]; next }
        word[4] in wanted { print word[4]; delete wanted[word[4]] }
        END { for (blob in wanted) print blob }' part=absent "$store/absent" part=entries "$scratch/entries" part=recent - |
        read_git cat-file --batch-check='%(objectname) %(objectsize)' |
        awk '$2 != "missing" && $2 <= 16777216 && total + $2 <= 67108864 { total += $2; print $1 }' >"$scratch/blobs"
    # Sessions that start from the same files share one copy.
    name=objects/pack/blobs-$(read_git hash-object --stdin <"$scratch/blobs")
    for other in "$data"/baselines/*/"$name.idx"; do
        ln "${other%.idx}.pack" "$other" "$store/objects/pack/" && exit
    done
    pack "$scratch/pack" <"$scratch/blobs" && mv "$scratch"/pack/*.pack "$store/$name.pack" &&
        mv "$scratch"/pack/*.idx "$store/$name.new" && mv "$store/$name.new" "$store/$name.idx"
)

# `tree` appears once the baseline can be used. It is empty, where version 0.5.0 named a tree in it.
record_baseline() {
    umask 077
    use_store "$data/baselines/$id" "$data/baselines/$id" && copy_index "$store/index" && true >"$store/unread" && clear_flags || return
    [ -z "$filters" ] || take_in_filtered || return
    list_changes && read_git ls-files -o --exclude-standard >"$store/paths" || return
    [ ! -s "$store/tracked" ] || fetch_old || return
    take_in /dev/null 1000 16777216 || return
    (cd "$store" && rm -f flagged entries paths changed tracked wanted sizes old)
    true >"$store/tree"
    # In a large checkout the copying goes on beside the agent. A gc has more to do before it prunes anything.
    if [ "$(wc -c <"$store/index")" -lt 100000 ]; then keep_blobs; else cd / && { keep_blobs & }; fi
}

# A huge checkout does not hold its agent up: after a second, the recording goes on beside it.
start_baseline() {
    (umask 077 && mkdir -p "$data/baselines/$id") || return
    sleep 1 >/dev/null 2>&1 &
    timer=$!
    (
        record_baseline
        [ -e "$data/baselines/$id/late" ] || kill $timer
    ) >/dev/null 2>&1 &
    if wait $timer 2>/dev/null; then (umask 077 && true >"$data/baselines/$id/late"); fi
}
