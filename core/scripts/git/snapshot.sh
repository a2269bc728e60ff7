# Pictures of a checkout's files, as git trees. They have their own index and objects in af's data folder,
# so the repository is only read. Call these in a subshell, at the checkout's top.
# Uses: git/common

# use_store FOLDER OBJECTS: new objects and the index go in FOLDER. OBJECTS are read too.
use_store() {
    mkdir -p "$1/objects/info" && printf '%s\n' "$2" >"$1/objects/info/alternates" || return
    store=$1
    export GIT_OBJECT_DIRECTORY="$1/objects" GIT_INDEX_FILE="$1/index"
}

git_path() {
    path=$(git rev-parse --git-path "$1")
    case $path in /*) printf %s "$path" ;; *) printf %s "$PWD/$path" ;; esac
}

# take_in SKIP FILES BYTES: updates the index from the files, less those stamped in SKIP.
# Data sets and checkpoints are not read: what is past the limits is listed in $store/unread instead.
take_in() {
    true >"$store/unread"
    look diff-files --name-status --ignore-submodules=dirty >"$store/tracked" || return
    if [ -s "$store/tracked" ]; then
        LC_ALL=C sed -n "s/^D$tab//p" "$store/tracked" | look update-index --force-remove --stdin
        LC_ALL=C sed -n "s/^[^D]$tab//p" "$store/tracked" >>"$store/paths"
    fi
    look ls-files -o --exclude-standard >>"$store/paths" || return
    [ -s "$store/paths" ] || return 0
    stamps "$store/paths" | unlisted "$1" | unread=$store/unread LC_ALL=C awk -F "$tab" -v files="$2" -v bytes="$3" '
        seen[$3]++ || $3 ~ /\/$/ { next }
        $1 != "" && (files <= 0 || $1 + 0 > bytes || $1 + 0 > 16777216) { print >ENVIRON["unread"]; next }
        { files -= $1 != ""; bytes -= $1; print $3 }' |
        while IFS= read -r path; do
            if [ -r "$path" ] || [ ! -e "$path" ]; then printf '%s\n' "$path"; fi
        done | look update-index --add --remove --replace --stdin
}

# Records how the files are now. `tree` appears last.
record_baseline() {
    umask 077
    index=$(git_path index)
    use_store "$data/baselines/$id" "$(git_path objects)" || return
    [ ! -e "$index" ] || cat "$index" >"$store/index" && touch -c -r "$index" "$store/index"
    look update-index -q --unmerged --refresh
    take_in /dev/null 1000 16777216 && look write-tree >"$store/tree.new" && mv "$store/tree.new" "$store/tree"
    rm -f "$store/paths" "$store/tracked"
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

# compare COMMIT OPTION...: the baseline against the files now. COMMIT stands in for a baseline that is missing.
compare() {
    umask 077
    baseline=$data/baselines/$id tree=$1 skip=/dev/null
    shift
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/af-diff.XXXXXX") || return
    trap 'rm -rf "$scratch"' EXIT
    index=$(git_path index) objects=$(git_path objects)
    look ls-files -c -i --exclude-standard >"$scratch/forced"
    if [ -s "$baseline/tree" ]; then
        read -r tree <"$baseline/tree"
        index=$baseline/index skip=$baseline/unread objects="$objects
$baseline/objects"
        GIT_INDEX_FILE=$index look update-index -q --refresh >/dev/null 2>&1
    fi
    use_store "$scratch" "$objects" || return
    [ ! -e "$index" ] || cp -p "$index" "$store/index"
    # A file that has been added by force is ignored, so nothing else would list it.
    if [ -s "$store/forced" ]; then
        look ls-files -c -i --exclude-standard >"$store/known"
        unlisted "$store/known" <"$store/forced" >"$store/paths"
    fi
    take_in "$skip" 10000 67108864 || return
    if [ -s "$store/unread" ]; then
        # These show as binary files.
        blob=$(printf '\0not read by af' | look hash-object -w --stdin)
        LC_ALL=C awk -F "$tab" -v blob="$blob" '{ print "100644 " blob FS $3 }' "$store/unread" |
            look update-index --add --replace --index-info
    fi
    look diff-index --cached -M --no-ext-diff --no-textconv "$@" "${tree:-$(look mktree </dev/null)}" --
}
