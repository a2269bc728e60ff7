# Sets `version`, or ends the script if tmux is missing or too old.
# Uses: shell/prelude
# Replies: no-tmux old-tmux
version=$("$tmux" -V 2>/dev/null) || reply no-tmux
case $version in
"tmux "[012].* | "tmux 3."[01] | "tmux 3."[01][!0-9]*) reply old-tmux "$version" ;;
esac
