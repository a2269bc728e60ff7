# Pastes a text and submits it.
# Uses: driving/ticket
# Inputs: pieces longest_line mode preview submit_key delay gap echo_polls guard guard_lines blocking_hooks
# Inputs: settle_polls events_offset tag write_pieces()
# Replies: written dead disk too-long dialog dialog-after-paste repeated
dialog_is_up() {
    [ -n "$guard" ] && screen | tail -n "$guard_lines" | grep -Eq -e "$guard" && return
    # A hook can announce a dialog before it is drawn.
    [ -n "$blocking_hooks" ] && tail -c "+$((events_offset + 1))" "$dir/events" | grep -Fq -e "$blocking_hooks"
}

# each_piece FORMAT: one line for each piece, with its number for every %d.
each_piece() { awk -v count="$pieces" -v line="$1" 'BEGIN { for (i = 0; i < count; i++) printf line "\n", i, i }'; }

# when_alive COMMANDS PREPARATION
when_alive() {
    [ "$(tmx source-file - 2>/dev/null <<END
$2
if -F -t $target '$alive' {
$1
display -p typed
}
END
)" = typed ]
}

case $(stty -a <"$(tmx display -p -t "$target" '#{pane_tty}')") in
*-icanon*) ;;
*icanon*)
    # The terminal driver would cut a longer line short.
    if [ -d /proc/self ]; then limit=4095; else limit=1023; fi
    [ "$longest_line" -le $limit ] || reply too-long $limit
    gap=0 echo_polls=0 settle_polls=1
    ;;
esac

{ mkdir "$dir/sends/$number.text" && cd "$dir/sends/$number.text" && write_pieces; } || reply disk
loads=$(each_piece "load-buffer -b af-$id-%d %d")
pastes="copy-mode -q -t $target
$(each_piece "paste-buffer -d -p -r -b af-$id-%d -t $target")"

dialog_is_up && reply dialog
if [ -n "$tag" ]; then
    ln -s "$number" "$dir/sends/tag.$tag" 2>/dev/null || reply repeated
    record delivering "$tag"
fi
record sending "$mode $preview"
size=$(wc -c <"$log")
if ! when_alive "$pastes" "$loads"; then
    each_piece "delete-buffer -b af-$id-%d" | tmx source-file - 2>/dev/null
    reply dead
fi
[ "$mode" = draft ] && reply written

# Agents take an Enter that comes with a paste for part of it, so wait until the paste has been drawn.
polls=0
while [ $polls -lt "$echo_polls" ] && [ "$pieces" -gt 0 ] && [ "$(wc -c <"$log")" = "$size" ]; do
    polls=$((polls + 1))
    sleep 0.02
done
[ "$gap" = 0 ] || sleep "$gap"
size=$(wc -c <"$log")
sleep "$delay"
polls=0
while [ $polls -lt "$settle_polls" ] && now=$(wc -c <"$log") && [ "$now" != "$size" ]; do
    polls=$((polls + 1)) size=$now
    sleep 0.03
done

before=$(tmx capture-pane -p -e -t "$target")
dialog_is_up && reply dialog-after-paste
when_alive "copy-mode -q -t $target ; send-keys -t $target $submit_key" '' || reply dead
outcome=entered
begin_reply written
printf '%s\n' "$before"
