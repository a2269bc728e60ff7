# What the scripts that af runs on a host have in common. `id` is empty if no one session is meant.
# Inputs: data socket tmux id
dir=$data/sessions/$id
log=$data/logs/$id.log
fleet=$data/sockets/$socket

tmx() { "$tmux" -u -L "$socket" "$@"; }

# begin_reply WORD [DETAIL]: the reply's first line, for a script that goes on to print more.
begin_reply() { printf '%s\n' "$*"; }

# reply WORD [DETAIL]: the whole reply.
reply() {
    begin_reply "$@"
    exit 0
}

# record KIND [PAYLOAD]
record() { printf %s "${2-}" | /bin/sh "$dir/session.sh" record "$1" -; }

# announce +|-: tells every reader to read this session again, or to forget it.
announce() { printf '%s%s\n' "$1" "$id" >>"$fleet/roster" && echo >>"$fleet/wake"; }

# name_is_taken KEY: a tmux condition. tmux runs one command list at a time, which makes a claim atomic.
name_is_taken() { printf '#{m:*/%s/*,#{S:#{?pane_dead,,/#{@af_name}/}}}' "$1"; }

# arguments_of PID
arguments_of() {
    if [ -d /proc/self ]; then tr '\0' ' ' <"/proc/$1/cmdline"; else ps -ww -o args= -p "$1"; fi
} 2>/dev/null
