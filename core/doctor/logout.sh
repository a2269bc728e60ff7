# Does systemd end this user's processes, the tmux server among them, when the last SSH connection closes?
# It does so to what runs in a login's scope, which is where ours do. Lingering does not save them.
# Uses: shell/prelude
# Replies: spared killed
user=$(id -un)
setting() { busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager "$1"; } 2>/dev/null

case $(setting KillExcludeUsers) in
*"\"$user\""*) reply spared ;;
"as 0") [ "$user" != root ] || reply spared ;;
esac
case $(setting KillOnlyUsers) in
*"\"$user\""*) reply killed "$user" ;;
*\"*) reply spared ;;
esac
[ "$(setting KillUserProcesses)" != "b true" ] || reply killed "$user"
reply spared
