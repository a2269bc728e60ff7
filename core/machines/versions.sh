# Asks these programs for their versions, all at once. `programs` has one to a line.
# For each that answers within `patience` seconds it prints its line's number, from 0, and what it said, on one line.
# Uses: shell/prelude shell/processes
# Inputs: programs patience print_environment()
# Replies: ok
begin_reply ok
answers=$(mktemp -d "${TMPDIR:-/tmp}/af-versions.XXXXXX") && cd "$answers" || exit
trap 'cd / && rm -rf "$answers"' EXIT
exports=$(print_environment)

# ask NUMBER PROGRAM. With no terminal and no input, a program cannot open its interface.
ask() {
    (eval "$exports" 2>/dev/null; exec "$2" --version) </dev/null >"$1.said" 2>"$1.errors" && true >"$1.answered"
}

# Prints a process and all below it. An agent's program is often a launcher, and its child is what hangs.
with_descendants() {
    processes | LC_ALL=C awk -v top="$1" '{ parent[$1] = $2 } END {
        for (pid in parent) {
            for (up = pid; up in parent && up != top; ) up = parent[up]
            if (up == top) print pid
        } }'
}

sleep "$patience" >/dev/null 2>&1 &
timer=$!
{
    number=0
    printf '%s\n' "$programs" | {
        while IFS= read -r program; do
            ask $number "$program" &
            number=$((number + 1))
        done
        wait
    }
    kill -s KILL $timer
} >/dev/null 2>&1 &
# shellcheck disable=SC2046
if wait $timer; then kill -s KILL $(with_descendants $!); fi 2>/dev/null
wait 2>/dev/null

for each in *.answered; do
    number=${each%.*}
    [ ! -e "$each" ] || printf '%s %s\n' "$number" "$(cat "$number.said" "$number.errors" | head -c 1000 | LC_ALL=C tr -c '!-~' ' ')"
done
