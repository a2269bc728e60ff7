# Runs a harness's `stored` script in a new session's environment. Its rows are `ID TIME FILE FOLDER TITLE`, between
# tabs. The folder and the title are still escaped, as they were in JSON, and end at the first bare quote.
# `work_dir` is the folder to list, or empty for all. `conversation` is an id, or `*` for all.
# With `binary`, it first prints `open PID FILE` for each process of that program which has a conversation open.
# Uses: shell/prelude shell/processes
# Inputs: work_dir conversation limit binary print_environment() own_environment list_stored() find_files()
# Replies: ok no-folder
tab='	'
# The environment may have variables of these names.
set -- "$work_dir" "$conversation" "$limit" "$binary" "$own_environment"
eval "$(print_environment)
$5" 2>/dev/null
work_dir=$1 conversation=$2 limit=$3 binary=$4 file=''
export LC_ALL=C

# escaped: its input, as it would stand in a JSON string.
escaped() { sed 's/[\\"]/\\&/g'; }

# newest FILE...: `TIME<tab>FILE` for those that exist, the latest first.
newest() {
    if stat -c %Y / >/dev/null 2>&1; then option=-c format="%Y$tab%n"; else option=-f format="%m$tab%N"; fi
    printf '%s\0' "$@" | xargs -0 stat "$option" "$format" | sort -rn
}

# in_folder: of the lines of `newest`, those whose file's first `cwd` is the wanted folder. `next_file` reads them.
in_folder() {
    wanted=$wanted_folder awk -F "$tab" -v limit="$limit" '{
        folder = ""
        for (lines = 0; lines < 100 && folder == "" && (getline line <$2) > 0; lines++)
            if (match(line, /"cwd": ?"([^"\\]|\\.)*"/)) folder = substr(line, RSTART + 6, RLENGTH - 7)
        close($2)
        sub(/^ ?"/, "", folder)
        if (folder != "" && (ENVIRON["wanted"] == "" || folder == ENVIRON["wanted"])) {
            print $0 FS folder
            if (--limit <= 0) exit
        }
    }'
}
next_file() { IFS=$tab read -r at file folder; }

# after TEXT: the start of what follows it, in each line that has it.
after() { grep -F -e "$1" | mark=$1 awk '{ print substr($0, index($0, ENVIRON["mark"]) + length(ENVIRON["mark"]), 400) }'; }

# row ID TITLE, for the conversation that `at`, `file` and `folder` describe.
row() { printf '%s\t%s\t%s\t%s\t%s\n' "$1" "$at" "$file" "$folder" "$2"; }

wanted_folder=
if [ "$work_dir" ]; then
    cd "$work_dir" 2>/dev/null || reply no-folder
    wanted_folder=$(pwd -P | escaped)
fi
begin_reply ok
if [ "$binary" ]; then
    for pids in $(holding cmdline "(.*/)?$binary(\\.[a-z]+)?"); do
        printf 'open\t%s\t%s\n' "$pids" "$(conversation=none && find_files 2>/dev/null | head -n 1)"
    done
fi
(list_stored) 2>/dev/null
exit 0
