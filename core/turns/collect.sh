# Ends a turn whose agent has touched its `.done` file, or has signalled.
# Uses: shell/prelude
# Inputs: turn limit too_large
# Replies: ok disk
umask 077
base=$dir/turns/$turn
[ -f "$base.result" ] || : >"$base.result"
if [ $(($(wc -c <"$base.result") + 0)) -gt "$limit" ]; then
    record turn-ended "$turn failed $too_large"
else
    record turn-ended "$turn done $(cat "$base.result")"
fi || reply disk
reply ok
