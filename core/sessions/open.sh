# Starts a session or, with `again`, starts a finished one again.
# With `only_copy`, it refuses while a process of an earlier run is left. With `needs_exec`, it refuses a
# data folder where programs cannot run.
# A fork keeps the account of the session `account_of`.
# `ok locked-keychain` says that the session cannot use the keychain that its caller can.
# Uses: sessions/account sessions/claim sessions/server shell/pane fleet/ssh_agent
# Inputs: work_dir name_key width height again only_copy needs_exec own_environment account_of
# Inputs: colours light write_files() write_launch()
# Replies: ok taken running survivors removed no-folder noexec disk tmux stopped
tmux_answers || reply stopped
[ -d "$work_dir" ] || reply no-folder
user_umask=$(umask)
umask 077
mkdir -p "$data/sessions" "$data/logs" "$fleet" || reply disk
if [ "$again" ]; then
    [ -e "$dir/recipe.json" ] || reply removed
    claim || reply running
    trap unclaim EXIT
    pane_is_alive && reply running
    reap
    tmx has-session -t "=af-$id" 2>/dev/null && reply running
    if [ "$only_copy" ] && survivors=$(marked) && [ "$survivors" ]; then
        record outlived
        reply survivors "$survivors"
    fi
    ln -f "$dir/recipe.json" "$dir/recipe.before" || reply disk
else
    mkdir "$dir" || reply disk
fi

give_up() {
    if [ "$again" ]; then
        rm -f "$dir/launch"
        mv -f "$dir/recipe.before" "$dir/recipe.json" 2>/dev/null
    else
        rm -rf "$dir" "$log"
    fi
    reply "$@"
}

cd "$dir" || give_up disk
[ -z "$again" ] || rm -f logging watcher turns/*.send bin/af bin/af-hook
inherited=$(print_environment) linked=
case $inherited in *SSH_AUTH_SOCK=*)
    linked=$(link=$(link_to "$(socket_in "$inherited")") && print_export SSH_AUTH_SOCK "$link")
    ;;
esac
environment="$inherited
$linked
$own_environment"
{
    { [ "$again" ] || cp "../$account_of/account" . 2>/dev/null || print_account "$environment" >account; } &&
        mkdir -p bin files sends && write_files && chmod 700 session.sh &&
        ln -s ../session.sh bin/af && ln -s ../session.sh bin/af-hook &&
        write_launch >launch && true >>"$log" && true >>events && true >>"$fleet/roster"
} || give_up disk

[ -z "$needs_exec" ] || [ -x session.sh ] || give_up noexec

start_server || give_up tmux "$socket_path"
printf '%s\n' "$program" "$socket_path" >tmux || give_up disk

# The pane starts in this folder, so no path has to be quoted for tmux. The pipe is set in the same
# command list as the pane, before the server can read a byte from it. tmux 3.2a ignores the first size.
target="=af-$id:"
helper='/bin/sh #{q:session_path}/session.sh'
drop_style="if -F '#{@af_announced}' 'set -u @af_announced' 'set -uw window-style'"
said=$(tmx source-file - 2>&1 <<END
if -F '$(name_is_taken "$name_key")' { display -p taken } {
    new-session -d -s af-$id -x $width -y $height /bin/sh ./session.sh run $id
    pipe-pane -O -t $target 'exec $helper log'
    resize-window -t $target -x $width -y $height
    set -p -t $target remain-on-exit on
    set -pq -t $target remain-on-exit-format ''
    set -p -t $target synchronize-panes off
    set -w -t $target automatic-rename off
    set -t $target status off
    set -t $target @af_name $name_key
    set -t $target @af_colours '$colours'
    set -t $target @af_light '$light'
    set -w -t $target window-style '${colours:-default}'
    set-hook -p -t $target pane-died "run-shell -b '$helper reap'"
    set-hook -t $target client-resized "run-shell -b '$helper resize'"
    set-hook -t $target client-attached "set -uw window-size ; $drop_style ; run-shell -b '$helper attached'"
}
END
)
[ "$said" = taken ] && give_up taken
# The launch file removes itself once the agent's start is on record.
tries=0
while [ -e launch ] && [ $tries -lt 1000 ]; do
    [ $((tries % 20)) != 19 ] || pane_is_alive || break
    tries=$((tries + 1))
    sleep 0.005
done
[ ! -e launch ] || pane_is_alive || give_up tmux "$said"
[ -z "$again" ] || rm -f recipe.before
announce + || reply disk
reply ok "$keychain"
