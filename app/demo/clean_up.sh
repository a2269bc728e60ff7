# Removes the demo's tmux server and folder once its input ends, which is when af does, however that happens.
# Uses: shell/prelude
# Inputs: folder
cat >/dev/null
tmx kill-server
rm -f "${TMUX_TMPDIR:-/tmp}/tmux-$(id -u)/$socket"
for _ in 1 2 3 4 5 6 7 8 9 10; do
    rm -rf "$folder" && break
    sleep 0.1
done
