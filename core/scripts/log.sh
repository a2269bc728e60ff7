# Prints a stretch of one part of the log. Parts count from 1, and the newest is `<id>.log`.
# Given: part (0 for the newest), start (below 0: that many bytes at the end), limit.
# The first line is `open|closed NEWEST START`.
newest=$(($(cat "$dir/parts" 2>/dev/null) + 1))
stem=$data/logs/$id
is_closed() { [ -e "$stem.$1.log" ] || [ -e "$stem.$1.log.gz" ]; }
while is_closed $newest; do newest=$((newest + 1)); done
[ "$part" -gt 0 ] || part=$newest

if [ "$part" -ge $newest ]; then
    # A file that is held open stays the same part, even if it is rotated now.
    [ -e "$log" ] || reply open $newest 0
    exec 3<"$log"
    size=$(($(wc -c <"$log") + 0))
    if ! is_closed "$part"; then
        if [ "$start" -lt 0 ]; then start=$((size + start > 0 ? size + start : 0)); fi
        echo open $newest "$start"
        tail -c "+$((start + 1))" <&3 | head -c "$limit"
        exit 0
    fi
fi
echo closed $newest "$start"
[ "$start" -lt 0 ] || start=+$((start + 1))
{ cat "$stem.$part.log" || gzip -dc "$stem.$part.log.gz"; } 2>/dev/null | tail -c "${start#-}"
