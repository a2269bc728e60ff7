# What the git scripts share. Paths are in lines, as git prints them: one with an odd character is in C quotes.
# Uses: prelude

# af may be run from a git hook, whose variables name another repository.
forget_repository() { unset GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_PREFIX; }
forget_repository
export GIT_OPTIONAL_LOCKS=0 GIT_TERMINAL_PROMPT=0
tab='	'

# Git for looking: it runs no hook, starts no monitor and keeps an index in one file.
look() {
    LC_ALL=C git -c core.quotePath=false -c core.hooksPath=/dev/null -c core.fsmonitor= -c core.splitIndex=false \
        -c core.untrackedCache=false -c index.sparse=false -c core.safecrlf=false -c core.ignoreStat=false "$@"
}

# stamps LIST: each path as `SIZE<tab>TIME<tab>PATH`. One that is gone or in quotes has no size or time.
stamps() {
    [ -s "$1" ] || return 0
    if stat -c %s / >/dev/null 2>&1; then set -- "$1" -c "%s$tab%y$tab%n"; else set -- "$1" -f "%z$tab%Fm$tab%N"; fi
    LC_ALL=C tr '\n' '\0' <"$1" | TZ=UTC LC_ALL=C xargs -0 stat "$2" "$3" -- 2>/dev/null |
        LC_ALL=C awk -F "$tab" 'FILENAME == "-" { stamp[$3] = $0; next } { print($0 in stamp ? stamp[$0] : FS FS $0) }' - "$1"
}

# unlisted FILE: the lines that are not in FILE. A stamp with no size proves nothing, so it is always one.
unlisted() { LC_ALL=C awk -F "$tab" 'FILENAME != "-" { if ($1 != "") old[$0]; next } !($0 in old)' "$1" -; }

current_branch() { git symbolic-ref -q --short HEAD; }
