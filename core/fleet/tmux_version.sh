# Replies with tmux's version.
# Uses: fleet/need_tmux
# Replies: ok
reply ok "$version"
