# The machine's processes, from /proc or, where there is none, from `ps`.
# Inputs: id

# Lines of PID PARENT GROUP STATE LEADER NAME. LEADER leads the process's login session, or is 0 if unknown.
processes() {
    if [ -d /proc/self ]; then
        cat /proc/[0-9]*/stat 2>/dev/null | LC_ALL=C awk '{
            name = $0; sub(/^[^(]*\(/, "", name); sub(/\) [^)]*$/, "", name)
            pid = $1; sub(/^.*\) /, ""); print pid, $2, $3, $1, $4, name }'
    else
        ps -axo pid=,ppid=,pgid=,stat=,ucomm= | LC_ALL=C awk '{ $4 = $4 " 0"; print }'
    fi
}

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
        if [ "$part" = environ ]; then table=$(ps -axEww -o pid=,command=); else table=$(ps -axww -o pid=,command=); fi
        printf '%s\n' "$table" | grep -E -e " ($regex)( |\$)" | awk -v only=" $* " 'only == "  " || index(only, " " $1 " ") { print $1 }'
    fi | tr -cs 0-9 ' '
)

# marked [PID...]: the processes that have the session's id in their environment, as all that it starts do.
# shellcheck disable=SC2120
marked() { holding environ "AF_SESSION_ID=$id" "$@"; }

# marked_in_group GROUP: proves that a process group which was recorded earlier is still the session's.
marked_in_group() {
    kill -0 "-$1" 2>/dev/null || return 1
    members=$(processes | LC_ALL=C awk -v group="$1" '$3 == group { print $1 }')
    # shellcheck disable=SC2086
    [ "$members" ] && [ "$(marked $members)" ]
}
