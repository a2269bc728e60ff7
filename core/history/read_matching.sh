# Of `length` bytes of a file from `start`, prints the lines that have one of `texts`, which are one to a line.
# `end` is among those. It is put after the last byte, so the last line printed is whatever was unfinished.
# Uses: shell/prelude
# Inputs: path start length texts end
# Replies: ok
begin_reply ok
[ -r "$path" ] || exit 0
{
    tail -c "+$((start + 1))" "$path" | head -c "$length"
    printf '%s\n' "$end"
} 2>/dev/null | LC_ALL=C tr '\000' ' ' | LC_ALL=C grep -F -e "$texts"
