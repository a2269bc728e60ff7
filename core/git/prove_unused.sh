# Proves that no session and no process uses a worktree.
# Paths are matched by the folder's own name, which holds the session's id. That also finds one that is reached
# through a symlink or from a container.
# Uses: git/proof

# Prints the ids of the processes that have their folder, a file, a mapping or a mount in the worktree, and of
# those that its session started. Processes end while it reads, so errors mean nothing; it has worked if it finds this
# shell itself.
users_in_proc() (
    cd /proc || exit
    unset QUOTING_STYLE
    export LC_ALL=C
    printf '%s\n' [0-9]*/cwd [0-9]*/task/*/cwd [0-9]*/fd/ | xargs ls -ln | awk -v name="/${root##*/}" -v self=$$ '
        /^[0-9]+\/fd\/:$/ { pid = $0 + 0; next }
        match($0, / [0-9]+\/(task\/[0-9]+\/)?cwd -> /) { pid = substr($0, RSTART + 1) + 0; if (pid == self) worked = 1 }
        index($0 "/", name "/") || index($0, name " (deleted)") { print pid }
        END { exit !worked }' || exit
    {
        printf '%s\n' [0-9]*/maps [0-9]*/mountinfo | xargs grep -lF -e "/${root##*/}/" -e "/${root##*/} "
        printf '%s\n' [0-9]*/environ | xargs grep -lF "AF_SESSION_ID=$id"
    } | cut -d/ -f1
)

users_by_lsof() {
    PATH=$PATH:/usr/sbin lsof -n -P -w -Fpn | LC_ALL=C awk -v name="/${root##*/}/" -v self=$$ '
        /^p/ { pid = substr($0, 2) + 0; if (pid == self) worked = 1 }
        /^n/ && index($0 "/", name) { print pid }
        END { exit !worked }'
}

users() { if [ -d /proc/self/fd ]; then users_in_proc; else users_by_lsof; fi; }

prove_no_session() {
    for recipe in "$data"/sessions/*/recipe.json; do
        [ ! -e "$recipe" ] || set -- "$@" "$recipe"
    done
    # Whatever the case, which a Mac's disk ignores.
    grep -qiF "/${root##*/}" /dev/null "$@"
    case $? in 0) keep "another session in it" ;; 1) ;; *) keep "sessions that af cannot check" ;; esac
}

prove_no_process() {
    # A process that was just killed, or af's own count of changed lines, is gone in a moment.
    for pause in 0.05 0.1 0.3 ''; do
        pids=$(users) || keep "processes that af cannot check without /proc or lsof"
        [ "$pids" ] || return 0
        [ -z "$pause" ] || sleep "$pause"
    done
    pid=$(printf '%s\n' "$pids" | head -n 1)
    program=$(arguments_of "$pid" | head -n 1)
    program=${program%%[ "$tab"]*}
    keep "a running process, $pid (${program##*/})"
}
