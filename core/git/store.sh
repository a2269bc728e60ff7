# Reads a checkout's files into an index and objects of af's own, so that the repository is only read.
# Call these in a subshell, at the checkout's top.
# Uses: git/common

# A filter is a program that may write anywhere, as git-lfs does in `.git`. Sets `filters` if there are any.
disable_filters() {
    filters=$(git config --name-only --get-regexp '^filter\..*\.(clean|process)$')
    [ "$filters" ] || return 0
    unset GIT_CONFIG_PARAMETERS
    count=${GIT_CONFIG_COUNT:-0}
    while IFS= read -r key; do
        for setting in clean= process= required=false; do
            export "GIT_CONFIG_KEY_$count=${key%.*}.${setting%=*}" "GIT_CONFIG_VALUE_$count=${setting#*=}"
            count=$((count + 1))
        done
    done <<END
$filters
END
    export GIT_CONFIG_COUNT="$count"
}

# use_store FOLDER BASELINE: new objects go in FOLDER/objects. The baseline's and the repository's are read too.
# Sets `sparse` in a sparse checkout.
use_store() {
    store=$1 baseline=$2
    # A Mac's `cut` and `sed` stop at bytes that are not valid text.
    export LC_ALL=C
    { IFS= read -r git_dir && IFS= read -r objects; } <<END || return
$(git rev-parse --absolute-git-dir --path-format=absolute --git-path objects)
END
    set -- "$objects" "$store/objects"
    [ ! -d "$baseline/objects" ] || set -- "$@" "$baseline/objects"
    mkdir -p "$store/objects/pack" "$store/all/info" "$store/all/pack" &&
        printf '%s\n' "$@" >"$store/all/info/alternates" || return
    sparse=$(git config --bool core.sparseCheckout) && [ "$sparse" = true ] || sparse=''
    disable_filters
    # A partial clone must not fetch what it lacks.
    export GIT_OBJECT_DIRECTORY="$store/all" GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none
}

# Git for writing objects. If it could see the repository's copy of one, it would touch that and write none.
write() { (GIT_OBJECT_DIRECTORY=$store/objects && read_git -c core.compression=1 "$@"); }

# pack FOLDER: copies the objects that are named on stdin.
pack() { read_git -c pack.compression=1 pack-objects -q --non-empty --window=0 --threads=1 "$1/pack" >/dev/null; }

# copy_index FILE: the checkout's index becomes FILE. Its time tells git which entries to distrust.
copy_index() {
    export GIT_INDEX_FILE="$1"
    [ ! -e "$git_dir/index" ] || { cat "$git_dir/index" >"$1" && touch -r "$git_dir/index" "$1"; }
}

# The repository's own index, for one command.
read_checkout() { (GIT_INDEX_FILE=$git_dir/index && read_git "$@"); }

# Makes git look at the files that it was told to overlook.
clear_flags() {
    read_git ls-files -v | LC_ALL=C sed -n 's/^[a-zS] //p' >"$store/flagged"
    [ -s "$store/flagged" ] || return 0
    read_git update-index --no-assume-unchanged --stdin <"$store/flagged" &&
        read_git update-index --no-skip-worktree --stdin <"$store/flagged"
}

# list_filtered OPTION: the index's files that have a filter.
list_filtered() { read_git ls-files "$1" -- . ':(exclude,attr:!filter)' ':(exclude,attr:-filter)'; }

# stamps LIST: each path as `SIZE<tab>TIME<tab>PATH`. A path that is missing, or that git has quoted, gets an empty size
# and time, and so counts as changed.
stamps() {
    [ -s "$1" ] || return 0
    if has_gnu_stat; then set -- "$1" -c "%s$tab%y$tab%n"; else set -- "$1" -f "%z$tab%Fm$tab%N"; fi
    LC_ALL=C tr '\n' '\0' <"$1" | TZ=UTC LC_ALL=C xargs -0 stat "$2" "$3" -- 2>/dev/null |
        columns 'part == "found" { stamp[$3] = $0; next } { print($0 in stamp ? stamp[$0] : FS FS $0) }' part=found - part=all "$1"
}

# unlisted FILE: the lines that are not in FILE. A stamp with no size proves nothing, so it is always one.
unlisted() { columns 'part == "old" { if ($1 != "") old[$0]; next } !($0 in old)' part=old "$1" part=new -; }

# within_limits FILES BYTES: turns stamps into the paths to read.
# Data sets and checkpoints are not read: what is past the limits is added to $store/unread instead.
within_limits() {
    unread=$store/unread columns -v files="$1" -v bytes="$2" '
        seen[$3]++ || $3 ~ /\/$/ { next }
        $1 != "" && (files <= 0 || $1 + 0 > bytes || $1 + 0 > 16777216) { print >>ENVIRON["unread"]; next }
        { files -= $1 != ""; bytes -= $1; print $3 }' |
        while IFS= read -r path; do
            if [ -r "$path" ] || [ ! -e "$path" ]; then printf '%s\n' "$path"; fi
        done
}

# Writes $store/tracked, which is git's raw diff of the index and the files, and $store/absent, which is the files
# that a sparse checkout leaves out. Those are not deleted.
list_changes() {
    read_git update-index -q --unmerged --ignore-submodules --refresh >/dev/null 2>&1
    read_git diff-files --raw -0 --ignore-submodules=dirty >"$store/tracked" && true >"$store/absent" || return
    [ "$sparse" ] || return 0
    read_checkout ls-files -t | absent=$store/absent columns '
        part == "flags" { if (/^S /) sparse[substr($0, 3)]; next }
        $1 ~ /D$/ && $2 in sparse { print $2 >ENVIRON["absent"]; next } { print }
    ' part=flags - part=changes "$store/tracked" >"$store/present" && mv "$store/present" "$store/tracked"
}

# Writes $store/old: `MODE OBJECT<tab>PATH` for each changed file as the index has it, with `missing` for one that
# git has pruned. It copies the rest, since git reads the old text to decide about line endings.
fetch_old() {
    columns '{ split(substr($1, 2), raw, " "); if (raw[1] != "000000") print raw[3], raw[1] FS $2 }' "$store/tracked" >"$store/wanted"
    cut -d' ' -f1 "$store/wanted" | read_git cat-file --batch-check='%(objectname) %(objectsize)' >"$store/sizes" || return
    old=$store/old columns '
        BEGIN { printf "" >ENVIRON["old"] }
        { split($1, word, " ") }
        part == "sizes" { size[word[1]] = word[2]; next }
        { missing = size[word[1]] == "missing"; print word[2], (missing && word[2] != "160000" ? "missing" : word[1]) FS $2 >ENVIRON["old"] }
        !missing && word[2] != "160000" && size[word[1]] + 0 <= 16777216 && (total += size[word[1]]) <= 67108864 { print word[1] }
    ' part=sizes "$store/sizes" part=wanted "$store/wanted" | pack "$store/objects/pack"
}

# take_in SKIP FILES BYTES: updates the index from $store/tracked and $store/paths, less the files stamped in SKIP.
take_in() {
    if [ -s "$store/tracked" ]; then
        columns '$1 ~ /D$/ { print $2 }' "$store/tracked" | read_git update-index --force-remove --stdin || return
    fi
    { columns '$1 !~ /D$/ { print $2 }' "$store/tracked" && cat "$store/paths"; } >"$store/changed" || return
    [ -s "$store/changed" ] || return 0
    stamps "$store/changed" | unlisted "$1" | within_limits "$2" "$3" | write update-index --add --remove --replace --stdin
}
