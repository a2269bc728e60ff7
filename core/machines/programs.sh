# Prints those of these programs that a new session's PATH would find. `programs` has one to a line.
# Uses: shell/prelude
# Inputs: programs print_environment()
# Replies: ok
af_wanted=$programs # the environment may have a variable of this name
eval "$(print_environment)" 2>/dev/null
begin_reply ok
printf '%s\n' "$af_wanted" | while IFS= read -r each; do
    ! command -v "$each" >/dev/null || printf '%s\n' "$each"
done
