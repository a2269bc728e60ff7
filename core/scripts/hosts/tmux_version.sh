# Replies with tmux's version.
# Uses: hosts/need_tmux
# Replies: ok
reply ok "$version"
