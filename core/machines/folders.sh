# Prints the folders in `parent` whose names begin with `start`.
# Uses: shell/prelude
# Inputs: parent start
# Replies: ok
begin_reply ok
cd "$parent" 2>/dev/null || exit 0
for each in "$start"*/; do [ ! -d "$each" ] || printf '%s\n' "$each"; done | head -n 500
