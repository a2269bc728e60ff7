# Prints `length` bytes of a file, from `start`.
# Uses: shell/prelude
# Inputs: path start length
# Replies: ok
begin_reply ok
tail -c "+$((start + 1))" "$path" 2>/dev/null | head -c "$length"
