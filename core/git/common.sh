# What the git scripts share. Paths are one to a line, as git prints them: one with an odd character is in C quotes.
# Uses: shell/prelude

# af may be run from a git hook, whose variables name another repository.
forget_repository() { unset GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_PREFIX; }
forget_repository
unset GIT_LITERAL_PATHSPECS
export GIT_OPTIONAL_LOCKS=0 GIT_TERMINAL_PROMPT=0
tab='	'

# Git for reading: it runs no hook, starts no monitor, takes no short cut and keeps an index whole, in one file.
read_git() {
    LC_ALL=C git -c core.quotePath=false -c core.hooksPath=/dev/null -c core.fsmonitor= -c core.splitIndex=false \
        -c core.untrackedCache=false -c index.sparse=false -c core.sparseCheckout=false -c core.safecrlf=false \
        -c core.ignoreStat=false -c core.checkStat=default "$@"
}

has_gnu_stat() { stat -c %s / >/dev/null 2>&1; }

# Awk over fields between tabs. It reads bytes, since a file's name need not be valid text.
columns() { LC_ALL=C awk -F "$tab" "$@"; }

current_branch() { git symbolic-ref -q --short HEAD; }
