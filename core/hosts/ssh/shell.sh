# Loaded into each shell that is held open on a host. Requests are calls of the functions below.
# A reply is a row of sections, each "\nMARK HEAD\n" and a body; the head of the last is a dot.
# Paths and tmux commands are sent once, as variables s1, s2 and so on. A probe is PATH:OFFSET:CAP:TMUX,
# where PATH and TMUX are the numbers of such variables.
# Inputs: tools tmux socket receipts mark
cd / || exit
set -f
unset AF_SESSION_ID TMUX
newline='
'
# A stopped tmux would hang this shell. Without `timeout`, the link's own time limit ends the wait.
time_limit=''
[ "$tools" != gnu ] || ! command -v timeout >/dev/null || time_limit='timeout -k 1 4'

section() { printf '\n%s %s\n' "$mark" "$*"; }

# outcome INPUT COMMAND...: the command's output, then its exit code and errors.
outcome() {
    input=$1
    shift
    section output
    { errors=$(printf %s "$input" | "$@" 2>&1 >&3 3>&-); } 3>&1
    section exit $?
    printf %s "$errors"
}

# locate PROGRAM. The PATH that sshd gives lacks the folders where people install things for themselves.
locate() {
    PATH=$PATH:$HOME/.local/bin:$HOME/bin:/usr/local/bin:/opt/homebrew/bin:/opt/local/bin:/snap/bin
    PATH=$PATH:/home/linuxbrew/.linuxbrew/bin
    command -v "$1"
}

# hello TMUX DATA_DIR
hello() {
    case $2 in /*) folder=$2 ;; *) folder=$HOME/${2#\~} ;; esac
    until [ -e "$folder/" ]; do folder=${folder%/*}; done
    section disk && df -PT "$folder/" | awk 'NR == 2 { print $2 }'
    section machine && uname -n
    case $1 in \~/*) set -- "$HOME/${1#??}" ;; esac
    section home && printf %s "$HOME"
    section tmux && (locate "$1" || echo "$1")
    section af && (locate af)
    section tools
    if ! stat -c %s / >/dev/null; then
        stat -f %z / >/dev/null && printf bsd
    elif tail -s 0.5 -c 0 /dev/null && stat --version >/dev/null; then
        printf gnu
    else
        printf busybox
    fi
} 2>/dev/null

# query SCRIPT
query() { outcome "$1" /bin/sh -s af-script; }

# change SCRIPT [again]: runs the script unless its receipt exists, and replies with the receipt.
# Only `tee` writes to the link, so the script never learns that the link has broken.
change() {
    receipt=$receipts/$mark
    if (umask 077 && set -C && { [ -d "$receipts" ] || mkdir -p "$receipts"; } && true >"$receipt") 2>/dev/null ||
        { [ ! -e "$receipt" ] && [ -z "${2-}" ]; }; then
        { section holder $$ && query "$1" && section complete; } | (trap '' PIPE && exec tee "$receipt" 2>/dev/null)
        return
    fi
    sleep 0.1
    holder=$(sed -n "2s/^$mark holder //p" "$receipt")
    until [ "$(tail -n 1 "$receipt")" = "$mark complete" ] || ! kill -0 "$holder"; do sleep 0.1; done
    cat "$receipt"
} 2>/dev/null

# Removes the receipts that broken links left behind a day ago or more.
sweep_receipts() { find "$receipts" -type f -mtime +0 -exec rm -f {} + 2>/dev/null; }

# paths_of PROBES: sets `paths` to words for `eval`.
paths_of() {
    paths=
    for probe in $1; do paths="$paths \"\$s${probe%%:*}\""; done
}

describe() {
    case $tools in
    gnu) exec stat -L -c '%s %.3Y %n' "$@" ;;
    bsd) exec stat -L -f '%z %Fm %N' "$@" ;;
    *) exec stat -L -c '%s %Y %n' "$@" ;;
    esac
}

# find_changed PROBES: true if any changed. Sets `changed` to those, each with :SIZE:MODIFIED added.
find_changed() {
    changed='' path='' probes=$1
    [ -n "$probes" ] || return 1
    paths_of "$probes"
    IFS=$newline
    eval "set -- \$(describe $paths 2>/dev/null)"
    IFS=' '
    for probe in $probes; do
        eval "path=\$s${probe%%:*}"
        size=0 modified=0 offset=${probe#*:}
        if [ $# != 0 ] && [ "${1#* * }" = "$path" ]; then
            size=${1%% *} modified=${1#* }
            shift
        fi
        [ "$size" = "${offset%%:*}" ] || changed="$changed $probe:$size:${modified%% *}"
    done
    [ -n "$changed" ]
}

# send_change PATH OFFSET CAP TMUX SIZE MODIFIED. One `dd` reads the whole blocks around the new bytes.
send_change() {
    start=$(($2 > $5 ? 0 : $2))
    [ -z "$3" ] || start=$(($5 - $3 > start ? $5 - $3 : start))
    block=$(($5 - start > 8192 ? 1024 : 32))
    first=$((start / block))
    section file "$1" "$5" "$6" $((start - first * block)) $(($5 - start))
    eval "path=\$s$1"
    [ "$start" = "$5" ] || dd if="$path" bs=$block skip=$first count=$((($5 - 1) / block + 1 - first)) 2>/dev/null
    case " $commands " in *" $4 "*) ;; *) commands="$commands $4" ;; esac
}

# report PROBES TMUX
report() {
    commands=$2 script=''
    find_changed "$1"
    for each in $changed; do
        IFS=:
        set -- $each
        IFS=' '
        send_change "$@"
    done
    for each in $commands; do eval "script=\$script\$s$each"; done
    [ -z "$script" ] || outcome "$script" $time_limit "$tmux" -u -L "$socket" source-file -
    [ -z "$changed" ] || { section clock && date +%s.%N; }
}

pause() {
    sleep "$1" &
    wait $!
    over=$!
}

# Ends a helper, with the child that it last started and those in `following`.
end_with_children() {
    over=$! following=''
    # A child that is still starting would miss any other signal.
    trap '[ "$!" = "$over" ] || following="$following $!"; kill -s KILL $following; wait; exit' TERM
}

# What comes before a reply's first section is dropped, so these tell only that the link is alive.
send_signs_of_life() {
    end_with_children
    while pause 1.5 && echo; do :; done
}

# watch_files DELAY INTERVAL PROBES: after the delay, prints something as soon as one changes.
# The interval counts only where the kernel gives no notice: on a network disk, and with BusyBox.
watch_files() {
    end_with_children
    [ "$1" = 0 ] || pause "$1"
    paths_of "$3"
    case $tools in
    gnu) eval "exec tail -q -c 0 -s $2 -F $paths" & ;;
    bsd) eval "exec tail -q -n 0 -F $paths" & ;;
    *)
        until find_changed "$3"; do pause "$2"; done
        echo && exit
        ;;
    esac
    following=$!
    # This catches what was written before tail had opened the files.
    pause 0.02
    find_changed "$3" && echo
    wait
}

# read_files PROBES TMUX [WAIT POLL_EVERY URGENT_PROBES]. A newline on stdin ends the wait.
# Every helper is waited for: in a container, orphans may stay zombies for good.
read_files() {
    if [ $# = 2 ] || find_changed "$5"; then
        report "$1" "$2"
        return
    fi
    # bash 3.2, a Mac's sh, frees the buffer of its own input if that is duplicated anywhere but in a subshell.
    (
        {
            sleep "$3" &
            timer=$!
            { read -r _ <&4; kill $timer; } &
            helpers=$!
            echo $timer $!
            [ -z "$5" ] || { watch_files 0 0.1 "$5" & helpers="$helpers $!"; }
            [ "$1" = "$5" ] || { watch_files "$4" "$4" "$1" & helpers="$helpers $!"; }
            wait $timer
            echo
            kill $helpers
            wait
        } 2>/dev/null | {
            read -r finished
            signs=
            [ "${3%.*}" -le 3 ] || { send_signs_of_life 2>/dev/null & signs=$!; }
            dd bs=1 count=1 >/dev/null 2>&1
            kill $finished $signs 2>/dev/null
            [ -z "$signs" ] || wait $signs 2>/dev/null
            report "$1" "$2" 4<&-
            # The reply is ended here, without waiting for tail, which can be slow to exit.
            section .
            exec cat >/dev/null
        }
    ) 4<&0
    mark=
}
