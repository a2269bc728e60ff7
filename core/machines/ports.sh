# Prints `ID PORT` for each TCP port that a session listens on. `sessions` is words of ID:GROUP.
# Uses: shell/prelude
# Inputs: sessions
# Replies: ok
export LC_ALL=C
begin_reply ok

# members ID GROUP: the processes in its group, and those that left it but have its id in their environment.
members() {
    cat /proc/[0-9]*/stat | awk -v group="$2" '{ pid = $1; sub(/^.*\) /, "") } $3 == group { print "/proc/" pid "/fd" }'
    grep -l "AF_SESSION_ID=$1" /proc/[0-9]*/environ | sed 's/environ$/fd/'
}

for each in $sessions; do
    if [ -d /proc/self ]; then
        # shellcheck disable=SC2046,SC2012
        sockets=$(ls -l /proc/self/fd $(members "${each%:*}" "${each#*:}") | sed -n 's/.*socket:\[\(.*\)\]$/\1/p' | tr '\n' ' ')
        cat /proc/net/tcp /proc/net/tcp6 |
            awk -v ours=" $sockets" '$4 == "0A" && index(ours, " " $10 " ") { sub(/.*:/, "0x", $2); print $2 }'
    else
        PATH=$PATH:/usr/sbin lsof -nP -a -g "${each#*:}" -iTCP -sTCP:LISTEN -Fn | sed -n 's/^n.*://p'
    fi | while read -r port; do echo "${each%:*}" $((port)); done
done 2>/dev/null
