# What a session's watcher posts to `notify.url`, and when.
# Uses: sessions/look alerts/post
# Inputs: first_name is_known
watching_time=120 # seconds after an attached person's last key for which a post is held back
afresh='' is_alive='' now=0 last_key='' clear_rounds=0

# news KEY WORDS LOOKED: what the session has to tell. A key is posted once.
news() { key=$1 words=$2 looked=$(($3)); }

find_news() {
    key=''
    if [ -z "$is_alive" ]; then
        # An agent that quits cleanly has been told to.
        case $ending/$is_known in
        0/1) ;;
        0/) news "exit.$ending_at" 'has finished' 'looked_at > ending_at' ;;
        /* | -1/*) news "exit.$typed_at" 'has vanished' "${ending:+looked_at > ending_at} + 0" ;;
        *) news "exit.$ending_at" "has failed with code $ending" 'looked_at > ending_at' ;;
        esac
        # Whoever was at the keys has seen it end.
        [ $((now - present_at)) -ge $typing_time ] || looked=1
    elif [ "$has_dialog$output_asked" ]; then
        case ${output_asked:-$hook_asked} in
        permission) words='asks permission' ;;
        question) words='has a question' ;;
        *) words='is waiting at a dialog' ;;
        esac
        news "dialog.$hook_asked_at.$output_asked_offset.$typed_at.$answers" "$words" 0
    elif [ -z "$signs" ]; then
        [ "$signal" != "done" ] || [ "$next_turn" ] || news "signal.$signal_at" 'is done' 'looked_at > signal_at'
        [ "$signal" != waiting ] || news "signal.$signal_at" 'is waiting for you' 'looked_at > signal_at'
    else
        case $state/$next_turn in
        ended/) words='has replied' ;;
        error/*) words='has hit an error' ;;
        limit/*) words='has hit a usage limit' ;;
        *) return ;;
        esac
        if has_signs output; then
            # A result can be collected just before the turn's last output is in the log.
            news "turn.$part.$output_offset" "$words" \
                'looked_offset > output_offset || (collected_offset > 0 && collected_offset + 16384 > output_offset)'
        else
            news "turn.$hooks_at" "$words" 'looked_at > hooks_at'
        fi
    fi
}

claim_news() { mkdir -p "$dir/posted" && ln -s $$ "$dir/posted/$key"; }

# The last lines that fit in a message. No line is cut, since that could split a character.
last_lines() {
    [ "$is_alive" ] || screen=$(cat "$dir/screen")
    without_colours | LC_ALL=C awk '{ gsub(/(─|▄|▀|╌)(─|▄|▀|╌)+/, ""); gsub(/  +/, " ") }
        /[A-Za-z0-9\303-\341\343-\377]/ && !/^Pane is dead/ { row[++rows] = $0 }
        END {
            for (i = rows; i && i > rows - 12 && length(text) + length(row[i]) < 900; i--) text = "\n" row[i] text
            print text
        }'
}

tell() {
    address=${label:+$label:}${name:-$first_name}
    post "$address" "$address $words$([ -z "$with_screen" ] || last_lines)"
    wait $!
    # Only a post that surely reached nobody is tried again.
    case $? in 5 | 6 | 7) [ $((failures += 1)) -ge 3 ] || { rm -f "$dir/posted/$key" && due=$((now + 20)); } ;; esac
}

# Sets `is_pending` while there is news that is not due yet.
notify() {
    is_pending=''
    read_notify || return
    find_news
    case $key in
    dialog.*) clear_rounds=0 ;;
    # Where nothing reports a dialog, only the gap between two tells them apart.
    *) [ $((clear_rounds += 1)) != 2 ] || rm -f "$dir/posted/dialog."* ;;
    esac
    [ "$key" = "$last_key" ] || last_key=$key since=$now first_look=$looked_at due=0 failures=0 waited=0
    [ "$key" ] && [ ! -L "$dir/posted/$key" ] || return
    case $afresh/$key in afresh/turn.* | afresh/signal.*) looked=1 ;; esac
    if [ "$looked" = 1 ] || [ "$looked_at" != "$first_look" ] || [ "$key_at" -gt "$since" ]; then
        claim_news
    # A client whose laptop has been shut stays attached, so only one with a recent key holds a post back.
    elif [ $((waited += 1)) = 1 ] || [ $((now - since)) -lt "$after" ] || [ "$now" -lt "$due" ] ||
        [ $((now - present_at)) -lt $watching_time ]; then
        is_pending=1
    elif claim_news; then
        tell
        [ -L "$dir/posted/$key" ] || is_pending=1
    fi
}
