# Prints how a file begins.
# Uses: shell/prelude
# Inputs: path
# Replies: ok
begin_reply ok
head -c 4096 "$path" 2>/dev/null | head -n 1
