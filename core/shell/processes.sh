# The machine's processes, from /proc or, where there is none, from `ps`.
# Uses: shell/ps
# Inputs: id

# Lines of PID PARENT GROUP STATE LEADER NAME. LEADER leads the process's login session, or is 0 if unknown.
processes() {
    if [ -d /proc/self ]; then
        cat /proc/[0-9]*/stat 2>/dev/null | LC_ALL=C awk '{
            name = $0; sub(/^[^(]*\(/, "", name); sub(/\) [^)]*$/, "", name)
            pid = $1; sub(/^.*\) /, ""); print pid, $2, $3, $1, $4, name }'
    else
        ps_processes
    fi
}

# variables_of PID: its environment, as lines of NAME=VALUE.
variables_of() {
    if [ -d /proc/self ]; then
        LC_ALL=C tr '\n\0' ' \n' <"/proc/$1/environ"
    else
        # Only a space parts them, so a new one begins at each word that could be a name and its value.
        ps_environments -p "$1" | LC_ALL=C awk '{
            for (i = 3; i <= NF; i++) printf "%s%s", ($i ~ /^[A-Za-z_][A-Za-z0-9_]*=/ ? "\n" : " "), $i
            print "" }'
    fi
} 2>/dev/null

# among [PID...]: of the process ids that begin its lines, those named or all, once each.
among() { LC_ALL=C awk -v only=" $* " '(only == "  " || index(only, " " $1 " ")) && NF && !seen[$1]++ { printf "%s ", $1 }'; }

# holding environ|cmdline REGEX [PID...]: the processes, of those named or of all, with a variable or an
# argument that the extended regex matches whole.
holding() (
    part=$1 regex=$2
    shift 2
    export LC_ALL=C
    if [ -d /proc/self ]; then
        cd /proc || exit
        [ $# != 0 ] || set -- [0-9]*
        # grep takes the NULs between them for the ends of lines.
        printf "%s/$part\n" "$@" | xargs grep -lxE -e "$regex" 2>/dev/null
    else
        if [ "$part" = environ ]; then table=$(ps_environments -ax); else table=$(ps_arguments -ax); fi
        printf '%s\n' "$table" | grep -E -e " ($regex)( |\$)" | among "$@"
    fi | tr -cs 0-9 ' '
)

# marked [PID...]: the processes that have the session's id in their environment, as all that it starts do.
# shellcheck disable=SC2120
marked() {
    if [ -d /proc/self ]; then
        holding environ "AF_SESSION_ID=$id" "$@"
    else
        { holding environ "AF_SESSION_ID=$id" "$@" | tr ' ' '\n' && ps_first_groups; } | among "$@"
    fi
}

# marked_in_group GROUP: proves that a process group which was recorded earlier is still the session's.
marked_in_group() {
    kill -0 "-$1" 2>/dev/null || return 1
    members=$(processes | LC_ALL=C awk -v group="$1" '$3 == group { print $1 }')
    # shellcheck disable=SC2086
    [ "$members" ] && [ "$(marked $members)" ]
}
