# Prints a stretch of one part of the log. Parts count from 1, and the newest is `<id>.log`.
# A `part` of 0 means the newest, and a `start` below 0 means that many bytes at the end.
# The reply's detail is `NEWEST START` and, if `sized`, `OFFSET:WIDTH:HEIGHT:NEW` for each size that the
# pane took. NEW is 1 for a new pane. `packed` is a whole closed part, still compressed.
# Uses: shell/prelude
# Inputs: part start limit sized first_size
# Replies: open closed packed
newest=$(($(cat "$dir/parts" 2>/dev/null) + 1))
stem=$data/logs/$id
is_closed() { [ -e "$stem.$1.log" ] || [ -e "$stem.$1.log.gz" ]; }
while is_closed $newest; do newest=$((newest + 1)); done
[ "$part" -gt 0 ] || part=$newest

# A resize is recorded as it begins, and its size once it has settled. 0:0 is the size of this moment.
sizes=$([ -z "$sized" ] || LC_ALL=C grep -aE '^[^ ]+ [0-9]+ (start|resize|resized|rotate) ' "$dir/events" 2>/dev/null |
    awk -v part="$part" -v first="$first_size" '
        function take(size) { if (at == 0) all = ""; all = all " " at ":" size; at = -1 }
        BEGIN { here = 1; at = -1 }
        $3 == "rotate" { here++ }
        ($3 == "start" || ($3 == "resize" && at < 0)) && here <= part { at = here < part ? 0 : $2 }
        $3 == "start" && at >= 0 { take(first ":1") }
        $3 == "resized" && at >= 0 && NF == 5 { take($4 ":" $5 ":0") }
        END { if (at >= 0) take("0:0:0"); print all }')

# A file that is held open stays the same part, even if it is rotated now.
if [ "$part" -ge $newest ] && command exec 3<"$log"; then
    size=$(($(wc -c <"$log") + 0))
    if ! is_closed "$part"; then
        if [ "$start" -lt 0 ]; then start=$((size + start > 0 ? size + start : 0)); fi
        begin_reply open $newest "$start" "$sizes"
        tail -c "+$((start + 1))" <&3 | head -c "$limit"
        exit 0
    fi
fi
# There is no file while one part gives way to the next.
[ "$part" -lt $newest ] || is_closed "$part" || reply open $newest $((start > 0 ? start : 0))
if [ "$start" = 0 ] && [ ! -e "$stem.$part.log" ] && [ -e "$stem.$part.log.gz" ]; then
    begin_reply packed $newest 0 "$sizes"
    exec cat "$stem.$part.log.gz"
fi
begin_reply closed $newest "$start" "$sizes"
[ "$start" -lt 0 ] || start=+$((start + 1))
{ cat "$stem.$part.log" || gzip -dc "$stem.$part.log.gz"; } 2>/dev/null | tail -c "${start#-}"
