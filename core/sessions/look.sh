# One look of a session's watcher at its pane and its files.
# Uses: shell/pane sessions/signs
# Inputs: by_file
typing_time=30 # seconds after an attached person's last key for which they count as typing
linger=10      # rounds with no change, a second apart, after which the watcher ends or slows down
escape=$(printf '\033') key_at=0 present_at=0 last_screen=none output_read='' file_read='' rounds=0

# Sets `screen` and what it shows, `key_at`, and `present_at`, which is the same while someone is attached and
# otherwise 0. It fails if the pane has ended.
look_at_pane() {
    pane_is_alive &&
        screen=$(tmx display -p -t "$target" '#{session_activity} #{?session_attached,#{session_activity},0} ' \; \
            capture-pane -p -e -t "$target") || return
    key_at=${screen%% *} screen=${screen#* }
    present_at=${screen%% *} screen=${screen#* }
    screen=${screen#?}
    [ "$screen" != "$last_screen" ] || return 0
    last_screen=$screen
    has_signs events || [ $rounds -lt $linger ] || rounds=$linger
    eval "$(printf '%s\n' "$screen" | read_screen)"
    has_dialog=''
    case $shown in permission | question) has_dialog=1 ;; esac
    shows_dialog "$(without_colours)" && has_dialog=1
    return 0
}

without_colours() { printf '%s\n' "$screen" | LC_ALL=C sed "s/$escape\[[0-9;:]*m//g"; }

# Sets `state`: `ready` or `ended` only if all that the harness names agree.
weigh() {
    state=$hooks
    if has_signs output; then
        size=$(($(wc -c <"$log") + 0))
        [ "$size $typed_at" = "$output_read" ] || eval "$(read_output $size "$typed_offset" "$was_typed")"
        output_read="$size $typed_at" state=$output
        ! has_signs events || [ "$hooks" = "$output" ] || state=working
    elif [ "$by_file" ] && ! has_signs events; then
        state=ready
    fi
    [ -z "$by_file" ] || [ -z "$running" ] || [ -e "$dir/turns/$running.done" ] || state=working
    if [ "$state" = ended ] && has_signs conversation; then
        size=$(wc -c <"$file")
        [ "$size $file" = "$file_read" ] || { file_says_ended "$file" && by_conversation=ended || by_conversation=ending; }
        file_read="$size $file" state=$by_conversation
    fi
    case $state/$shown in
    /ready) state=ready ;;
    ready/ready | ended/ready) ;;
    ready/?* | ended/?*) state=$shown ;;
    esac
}
