# Records a session's own word on its state.
# Uses: shell/prelude
# Inputs: state result
# Replies: ok disk
if [ "$result" ]; then
    printf %s "$result" | /bin/sh "$dir/session.sh" signal "$state" -
else
    /bin/sh "$dir/session.sh" signal "$state"
fi || reply disk
reply ok
