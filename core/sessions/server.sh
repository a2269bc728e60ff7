# Starts af's tmux server if need be, and locks it down.
# Uses: fleet/need_tmux fleet/socket

# Before 3.4, a tmux that is linked with a newer ncurses crashes as it passes an agent's copy or cursor colour
# on to a client. A throwaway server, attached to itself, finds out whether this one does.
survives_copying() (
    case $version in "tmux 3."[23] | "tmux 3."[23][!0-9]*) ;; *) exit 0 ;; esac
    trial() { "$program" -u -L "$socket-trial$$" -f /dev/null "$@"; }
    path=$(TRIAL=$program SHELL=/bin/sh trial new-session -d -s a 'sleep 20' \; set -s 'terminal-features[90]' '*:clipboard' \; \
        new-session -d 'path=${TMUX%%,*}; TMUX= TERM=xterm "$TRIAL" -S "$path" attach -t a' \; display -p '#{socket_path}')
    tries=0
    until client=$(trial list-clients -F '#{client_name}') && [ "$client" ] || [ $((tries += 1)) -gt 300 ]; do sleep 0.01; done
    trial set-buffer -w -t "$client" x
    trial kill-server && [ "$client" ]
    survived=$?
    rm -f "$path"
    exit $survived
) >/dev/null 2>&1

# Each session costs the server three files, and when it has none left it answers for no session. macOS starts at 256.
# shellcheck disable=SC3045
raise_file_limit() {
    for files in 10240 4096 "$(ulimit -Hn)"; do
        [ "$(ulimit -Sn)" = unlimited ] || [ "$(ulimit -Sn)" -ge "$files" ] || ulimit -Sn "$files" || continue
        break
    done
} 2>/dev/null

is_mac() { command -v launchctl >/dev/null; }

# On macOS, all that a server runs has the keychain of the login that started it, and an SSH login's is locked.
# Someone at the desktop gets a new server if that one is empty. Otherwise this sets `keychain`.
leave_ssh_login() {
    keychain=
    is_mac && [ -z "${SSH_CONNECTION-}" ] && [ "$(tmx show -gqv @af_over_ssh)" ] &&
        [ "$(launchctl managername)" = Aqua ] || return 0
    keychain=$(tmx if -F '#{@af_over_ssh}' "if -F '#{S:1}' 'display -p locked-keychain' kill-server")
    tries=0
    while [ -z "$keychain" ] && [ "$(tmx show -gqv @af_over_ssh)" ] && [ $((tries += 1)) -le 100 ]; do sleep 0.01; done
} 2>/dev/null

# Sets program and socket_path. The server hands its first client's environment to every session, so it gets next to none.
start_server() {
    program=$(command -v "$tmux")
    # A second server on the same path would hide the first one's sessions.
    [ -e "${TMUX_TMPDIR:-/tmp}/tmux-$(id -u)/$socket" ] || restore_socket
    leave_ssh_login
    socket_path=$(cd / || exit; raise_file_limit; env -i PATH="$PATH" HOME="${HOME-}" ${TMUX_TMPDIR:+"TMUX_TMPDIR=$TMUX_TMPDIR"} \
        "$program" -u -L "$socket" -f /dev/null start-server \; set -s exit-empty off \; \
        display -p '#{@af_locked} #{socket_path}' 2>&1) || return
    locked=${socket_path%% *} socket_path=${socket_path#* }
    # The number goes up when the options below change.
    [ "$locked" != 2 ] || return 0
    [ "$locked" ] || [ -z "${SSH_CONNECTION-}" ] || ! is_mac || tmx set -g @af_over_ssh 1
    survives_copying || tmx set -s 'terminal-overrides[90]' '*:Ms@:Cs@'
    term='tmux-256color'
    infocmp $term >/dev/null 2>&1 || term='screen-256color'
    tmx source-file - <<END
set -s escape-time 10
set -s focus-events on
set -s set-clipboard on
set -s extended-keys always
set -sq extended-keys-format csi-u
set -s terminal-features[90] '*:RGB:extkeys:clipboard'
set -g default-terminal $term
set -g history-limit 10000
set -g update-environment ''
unbind -aq -T prefix
bind -T prefix d detach-client
bind -T prefix C-b send-prefix
bind -T prefix [ copy-mode
bind -T prefix PPage copy-mode -u
set -g mouse off
unbind -aq -T root
set -g @af_locked 2
END
}
