# Proves that each file in a worktree is as the set-up left it, or can be had again from HEAD byte for byte.
# Git's own status is no proof: flags, filters, excludes and cached times all hide changes from it.
# Uses: git/proof

# Sorts the touched files into lists in $work: new, edited (plainly), and the regular files and links to compare.
sort_files() {
    for list in new edited regular links; do true >"$work/$list" || return; done
    touched files >"$work/touched" && in_record ls-tree -r --full-tree HEAD >"$work/tree" &&
        read_git --git-dir="$git_dir" -c core.sparseCheckout=true ls-files -t >"$work/flags" || return
    before=$facts/files
    [ -e "$before" ] || before=/dev/null
    folder=$work columns '
        function add(list, line) { print line >(ENVIRON["folder"] "/" list) }
        part == "before" { mode_before[$7] = $1; next }
        part == "flags" { if (/^S /) sparse[substr($0, 3)]; next }
        part == "now" { present[$7]; next }
        part == "tree" {
            split($1, entry, " "); mode[$2] = entry[1]; blob[$2] = entry[3]
            if (entry[2] == "blob" && !($2 in present) && !($2 in sparse)) add("edited", $2)
            next
        }
        $7 == ".git" && $1 ~ /^8/ { next }
        !($7 in mode) { add("new", $7); next }
        $1 ~ /^a/ && mode[$7] == "120000" { add("links", blob[$7] FS $7); next }
        $1 ~ /^8/ && mode[$7] ~ /^100/ && (($1 ~ /[4567cdef].$/) == (mode[$7] == "100755") || $1 "" == mode_before[$7] "") {
            add("regular", blob[$7] FS $7); next
        }
        { add("edited", $7) }
    ' part=before "$before" part=flags "$work/flags" part=now "$work/files" part=tree "$work/tree" part=touched "$work/touched"
}

# hashes FOLDER PATHS: of the bytes as they are.
hashes() { read_git -C "$1" --git-dir="$git_dir" --work-tree=. hash-object --no-filters --stdin-paths <"$2"; }

# differing EXPECTED: from lines of `HASH<tab>PATH`, those whose file in the worktree has another hash.
differing() {
    columns '{ print $2 }' "$1" >"$work/paths" && hashes "$root" "$work/paths" >"$work/hashes" &&
        columns 'part == "found" { found[FNR] = $0; next } found[FNR] "" != $1 "" { print $2 }' \
            part=found "$work/hashes" part=expected "$1"
}

compare_regular_files() {
    differing "$work/regular" >"$work/converted" || return
    [ -s "$work/converted" ] || return 0
    # Line endings and filters make a file differ from its blob, so these are compared with a fresh checkout.
    mkdir "$work/fresh" && (
        export GIT_INDEX_FILE="$work/index"
        read_git -C "$root" read-tree HEAD && read_git -C "$root" checkout-index --prefix="$work/fresh/" --stdin <"$work/converted"
    ) && hashes "$work/fresh" "$work/converted" >"$work/hashes" &&
        columns 'part == "hashes" { hash[FNR] = $0; next } { print hash[FNR] FS $0 }' \
            part=hashes "$work/hashes" part=paths "$work/converted" >"$work/expected" &&
        differing "$work/expected" >>"$work/edited"
}

compare_links() {
    while IFS= read -r line; do
        path=${line#*"$tab"}
        [ "$(readlink -n "$root/$path" && echo .)" = "$(in_record cat-file blob "${line%%"$tab"*}"; echo .)" ] ||
            printf '%s\n' "$path" || return
    done <"$work/links" >>"$work/edited"
}

prove_files() {
    inventory "$root" ! -type d >"$work/files" || keep "folders that cannot be read"
    sort_files || cannot_check files
    keep_if_any "$work/edited" "uncommitted changes"
    if [ -s "$work/new" ]; then
        path=$(head -n 1 "$work/new")
        ! printf '%s\n' "$path" | read_git -C "$root" check-ignore -q --stdin || keep "new or changed ignored files, such as $path"
        keep "untracked files, such as $path"
    fi
    compare_regular_files && compare_links || cannot_check files
    keep_if_any "$work/edited" "uncommitted changes"
}
