# For each conversation file in `files`, which are one to a line, runs a harness's `subagents`. Each line printed
# is the conversation file's number, from 0, and the path of a subagent's file.
# Uses: shell/prelude
# Inputs: find_files() files
# Replies: ok
begin_reply ok
number=0
while IFS= read -r file; do
    export file
    (find_files) </dev/null 2>/dev/null | while IFS= read -r path; do
        [ ! -f "$path" ] || printf '%s %s\n' "$number" "$path"
    done
    number=$((number + 1))
done <<END
$files
END
