# Prints each of these sessions' ids on a line, and below it the events by which its command started and ended.
# Uses: shell/prelude
# Inputs: ids
# Replies: ok
begin_reply ok
for each in $ids; do
    printf '%s\n' "$each"
    LC_ALL=C grep -aE '^[0-9][^ ]* [0-9]+ (start|exit) ' "$data/sessions/$each/events"
done 2>/dev/null
