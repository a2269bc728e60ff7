# A session's watcher: it delivers queued turns and posts to `notify.url`, whether or not any af is running.
# An event starts it, and it ends once nothing can happen without another event. With the argument `afresh`,
# a reply that is already there is no news.
# Uses: sessions/news
exec </dev/null >/dev/null 2>&1
PATH=$PATH:/usr/bin:/bin
umask 077
cd / && read -r tmux <"$dir/tmux" || exit 0
head_start=3 # rounds for which the agent must be free, in which a running af delivers the turn itself
# With no change, it waits longer for a queued turn, or where no hook would start another watcher. It waits
# longest, about an hour, for the conversation file to confirm an ending, since a hook of the user's may be at work.
long_linger=100 longest_linger=1200

is_free() {
    case $state in ready | ended) ;; *) return 1 ;; esac
    [ "$top" ] && [ -z "$has_dialog" ] && [ $((now - present_at)) -ge $typing_time ] || return
    # A sender that was killed has left its ticket unfinished.
    [ "$typing" = 0 ] || case $(arguments_of "$(readlink "$dir/sends/$ticket")") in *af-script*) false ;; esac
}

# The script takes the next ticket, so it gives up if anyone has typed since the events were read.
deliver() {
    [ "$tried" = "$next_turn" ] || tries=0
    tried=$next_turn
    [ $((tries += 1)) -le 5 ] || return
    {
        echo '{ trap : HUP PIPE; tmux=$2 number=$3 events_offset=$4'
        printf "top='%s' bottom='%s' rows_below=%s known='%s'\n" "$top" "$bottom" "$rows_below" "$known"
        cat "$dir/turns/$next_turn.send" && echo '} </dev/null'
    } | /bin/sh -s af-script "$tmux" $((ticket + 1)) "$events_size"
}

drop_spent_scripts() {
    for each in "$dir"/turns/*.send; do
        turn=${each##*/} && turn=${turn%.send}
        [ -e "$each" ] || continue
        if [ -L "$dir/sends/tag.$turn" ] || { [ -z "$next_turn" ] && grep -Fq " turn-ended $turn " "$dir/events"; }; then
            rm -f "$each"
        fi
    done
}

is_current() { read -r watcher <"$dir/watcher" && [ "$watcher" = $$ ]; }

# An event that came as this was ending has started no other watcher.
leave() {
    is_current && rm -f "$dir/watcher"
    [ $(($(wc -c <"$dir/events") + 0)) != "$events_size" ] && [ ! -e "$dir/watcher" ] && echo $$ >"$dir/watcher" || exit 0
}

# Whether something may yet happen that no event would announce.
has_reason_to_stay() {
    [ "$is_pending" ] && return
    [ "$is_alive" ] && [ "$signs$guard$composers" ] || return
    most=$long_linger
    if [ ! -e "$dir/turns/$next_turn.send" ]; then
        [ "$url" ] || return
        ! has_signs events || most=$linger
    fi
    [ "$state" != ending ] || most=$longest_linger
    [ "$present_at" != 0 ] || [ $rounds -lt $most ] || [ "$output/$output_asked" = working/ ] ||
        { [ "$by_file" ] && [ "$running" ] && [ "$next_turn" ] && [ "$state" = working ]; }
}

afresh=${1-} events_size=-1 free_rounds=0 last_state='' tried=''
trap 'kill $!; is_current && rm -f "$dir/watcher"; exit 0' TERM
# The newest watcher takes over. Two at once do no harm, since turns and posts are each claimed.
echo $$ >"$dir/watcher"
# The af that has just queued a turn is about to deliver it, and should have the machine to itself.
[ -e "$fleet/notify" ] || { sleep 1 & wait $!; }
while is_current; do
    now=$(date +%s) size=$(($(wc -c <"$dir/events") + 0))
    if [ $size != "$events_size" ]; then
        events_size=$size rounds=0 free_rounds=0
        eval "$(read_events)"
        drop_spent_scripts
    fi
    is_alive='' is_pending=''
    if [ -z "$closed" ]; then
        if [ -z "$ending" ] && look_at_pane; then
            is_alive=1
            weigh
            [ "$state" = "$last_state" ] || last_state=$state rounds=0
            if [ -e "$dir/turns/$next_turn.send" ] && is_free; then free_rounds=$((free_rounds + 1)); else free_rounds=0; fi
            [ $free_rounds -le $head_start ] || deliver
        fi
        # While its output still reaches the log, a pane that tmux does not list is only out of reach.
        [ -z "$is_alive$ending$unplugged" ] || notify
    fi
    afresh='' rounds=$((rounds + 1))
    has_reason_to_stay || leave
    if [ $rounds -lt $linger ] || [ $free_rounds != 0 ]; then sleep 1 & else sleep 3 & fi
    wait $!
done
exit 0
