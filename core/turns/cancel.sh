# Withdraws a turn. Claiming its tag first means that nobody can still deliver it.
# Uses: shell/prelude
# Inputs: turn
# Replies: ok disk
if ln -s cancelled "$dir/sends/tag.$turn" 2>/dev/null; then
    record turn-ended "$turn cancelled it was withdrawn before delivery"
else
    record turn-ended "$turn cancelled it was withdrawn after delivery"
fi || reply disk
reply ok
