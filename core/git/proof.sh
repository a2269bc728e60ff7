# What the checks before a clean-up share. Each returns only if it ran and accounted for all that it looked at.
# Uses: git/inventory
work='' facts='' root='' origin='' git_dir='' branch='' parent='' base='' subject=''

# The report has its own descriptor, so that it gets out wherever a check has sent its output.
tell() { printf '%s\t%s\t%s\t%s\t%s\n' "$id" "$1" "${2-}" "$branch" "$root" >&3; }

# keep WHY: ends this worktree's clean-up. It must not be called in a pipeline or a substitution.
keep() {
    tell "$subject" "$1"
    exit
}

cannot_check() { keep "$1 that git cannot check"; }

# keep_if_any FILE WHY: names the file's first line.
keep_if_any() {
    [ -e "$1" ] || cannot_check files
    [ ! -s "$1" ] || keep "$2, such as $(head -n 1 "$1")"
}

in_origin() { read_git -C "$origin" "$@"; }

# Git as the worktree sees it, whether or not the folder is still there.
in_record() { read_git --git-dir="$git_dir" "$@"; }

# touched files|git-files: the lines of that inventory which may differ from how the set-up left them.
touched() {
    if [ -e "$facts/$1" ]; then
        # Package managers link files from a cache, and each new link moves CHANGED. Such a file outlives this link.
        columns '
            part == "before" { same[$0]; linked[$1, $2, $3, $5, $7] = $6 > 1; next }
            part == "count" { here[$5]++; next }
            !($0 in same) && !(linked[$1, $2, $3, $5, $7] && $6 > here[$5])
        ' part=before "$facts/$1" part=count "$work/$1" part=now "$work/$1"
    else
        # Version 0.5.0 listed only ignored files, by size and time. The list's own time says when the set-up ended.
        ended=$(modified_at "$facts/ignored") && columns -v ended="$ended" -v list="$1" '
            part == "before" { same[$0]; next }
            { earlier = $4 "" < ended "" || ($4 "" == ended "" && ended !~ /\.000000000/) }
            !(earlier && (list == "git-files" || ($2 FS $3 FS $7) in same))
        ' part=before "$facts/ignored" part=now "$work/$1"
    fi
}
