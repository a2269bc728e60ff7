# What /proc would say, as far as a Mac's `ps` can. It hides the environment of Apple's own programs, such as sh,
# zsh and sleep, and names no process's login session.
# Inputs: id data

# As `processes`. A login session's leader is taken to be the nearest ancestor that leads one, short of launchd.
ps_processes() {
    ps -ax -o pid= -o ppid= -o pgid= -o stat= -o ucomm= | LC_ALL=C awk '
        $1 > 0 { row[$1] = $0; parent[$1] = $2; if ($4 ~ /s/ && $1 > 1) leads[$1] }
        END {
            for (pid in row) {
                for (up = pid; (up in parent) && !(up in leads); ) up = parent[up]
                $0 = row[pid]
                $4 = $4 " " ((up in leads) ? up : 0)
                print
            }
        }'
}

# ps_arguments OPTION...: lines of PID TERMINAL ARGUMENTS, for the processes that the options choose. `??` is no terminal.
ps_arguments() { ps -ww -o pid= -o tty= -o command= "$@"; }

# The same with VARIABLES for ARGUMENTS. Those are cut out, since one of them may look like a variable.
ps_environments() {
    { ps_arguments "$@" && ps_arguments -E "$@"; } | LC_ALL=C awk '
        { $1 = $1 }
        !($1 in plain) { plain[$1] = $0; next }
        index($0 " ", plain[$1] " ") == 1 { print $1, $2 substr($0, length(plain[$1]) + 1) }'
}

# The processes that have a terminal and hide their environment, so that nothing says whose terminal it is.
ps_unknown_terminals() { ps_environments -ax | LC_ALL=C awk 'NF == 2 && $2 !~ /^[?]/ { printf "%s ", $1 }'; }

# The members of the groups that the session's last run began with, whatever their environment. A group's number is
# used again only once it is empty, so it is the same group if a member started while the session is known to have run.
ps_first_groups() {
    # The clock is read last, so that a delay can only make a process seem too new.
    { ps -ax -o pid= -o pgid= -o stat= -o etime= && date +%s; } | LC_ALL=C awk '
        part == "events" {
            if ($3 == "start") { first = last = $1 + 0; command = $4; wrapper = $5; ended = 0 }
            else if (!ended && ($3 == "unplugged" || $3 == "exit")) { last = $1 + 0; ended = $3 == "exit" }
            next
        }
        NF == 1 { now = $1 }
        first && ($2 == command || $2 == wrapper) && $3 !~ /^Z/ {
            count = split("0:0:" $4, span, /[-:]/)
            age[$1] = ((span[count - 3] * 24 + span[count - 2]) * 60 + span[count - 1]) * 60 + span[count]
            group[$1] = $2
        }
        END {
            for (pid in age) if (now - age[pid] >= first - 10 && now - age[pid] <= last + 2) proved[group[pid]]
            for (pid in age) if (group[pid] in proved) print pid
        }' part=events "$data/sessions/$id/events" part=processes -
} 2>/dev/null
