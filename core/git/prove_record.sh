# Proves that git's own folder for a worktree holds nothing but bookkeeping, and what the set-up left there.
# Uses: git/proof

# Sets `git_dir` to that folder, if there is one, and `recorded_path` to where it says the worktree's .git is.
find_record() {
    common=$(in_origin rev-parse --path-format=absolute --git-common-dir) || return
    for each in "$common"/worktrees/*/gitdir "$common"/worktrees/.?*/gitdir; do
        [ -f "$each" ] && IFS= read -r recorded_path <"$each" || continue
        case $recorded_path in */"${root##*/}"/.git) git_dir=${each%/gitdir} && return ;; esac
    done
    return 0
}

# staged GIT_DIR: the paths at which its index differs from its HEAD.
staged() { read_git --git-dir="$1" diff-index --cached --name-only --ita-visible-in-index --ignore-submodules=none HEAD --; }

# prove_entry MODE SIZE PATH
prove_entry() {
    case $1:$3 in
    4*:logs | 4*:logs/* | 4*:refs | 4*:refs/* | 4*:info | 4*:reftable | 4*:modules | 4*:modules/*) ;;
    4*:fsmonitor--daemon | 4*:fsmonitor--daemon/* | c*:fsmonitor--daemon.ipc) ;;
    *:locked) keep "a lock, so git will not remove it" ;;
    *.lock) keep "a git command under way or cut short, which left $git_dir/$3" ;;
    8*:HEAD | 8*:commondir | 8*:gitdir | 8*:index | 8*:sharedindex.* | 8*:logs/HEAD | 8*:reftable/*) ;;
    8*:ORIG_HEAD | 8*:REBASE_HEAD | 8*:FETCH_HEAD | 8*:AUTO_MERGE | 8*:COMMIT_EDITMSG) ;;
    8*:MERGE_RR) [ "$2" = 0 ] || keep "a merge under way" ;;
    *:rebase-*) keep "a rebase or git am under way" ;;
    *:MERGE_HEAD | *:MERGE_AUTOSTASH) keep "a merge under way" ;;
    *:CHERRY_PICK_HEAD | *:REVERT_HEAD | *:sequencer) keep "a cherry-pick or revert under way" ;;
    *:BISECT_*) keep "a bisect under way" ;;
    # A mere `git status` writes a submodule's index again.
    8*:modules/*/index) paths=$(staged "$git_dir/${3%/index}") && [ -z "$paths" ] || printf '%s\n' "$git_dir/$3" ;;
    *) printf '%s\n' "$git_dir/$3" ;;
    esac >>"$work/unknown" || cannot_check files
}

prove_record() {
    inventory "$git_dir" >"$work/git-files" && touched git-files >"$work/git-touched" && true >"$work/unknown" ||
        cannot_check files
    while IFS=$tab read -r mode size _ _ _ _ path; do prove_entry "$mode" "$size" "$path"; done <"$work/git-touched"
    staged "$git_dir" >"$work/staged" || cannot_check files
    keep_if_any "$work/staged" "uncommitted changes"
    # A reftable holds these with no file to show for them.
    in_record for-each-ref --format='%(refname)' refs/worktree refs/bisect refs/rewritten >"$work/refs" || cannot_check commits
    keep_if_any "$work/refs" "refs of its own"
    for name in MERGE_AUTOSTASH CHERRY_PICK_HEAD REVERT_HEAD; do
        ! in_record rev-parse -q --verify "$name" >/dev/null || keep "a merge, cherry-pick or revert under way"
    done
    keep_if_any "$work/unknown" "files of its own in git's folder"
}
