# Pastes a text and submits it. Comes after ticket.sh.
# Given: pieces longest_line mode preview submit_key delay gap echo_polls guard guard_lines tag, and write_pieces.
dialog_is_up() { [ -n "$guard" ] && screen | grep '[^ ]' | tail -n "$guard_lines" | grep -Eq -e "$guard"; }

# when_alive COMMANDS PREPARATION
when_alive() {
    [ "$(tmx source-file - 2>/dev/null <<END
$2
if -F -t $target '$alive' { $1 ; display -p typed }
END
)" = typed ]
}

case $(stty -a <"$(tmx display -p -t "$target" '#{pane_tty}')") in
*-icanon*) ;;
*icanon*)
    # The terminal driver would cut a longer line short.
    if [ -d /proc/self ]; then limit=4095; else limit=1023; fi
    [ "$longest_line" -le $limit ] || reply too-long $limit
    gap=0 echo_polls=0
    ;;
esac

{ mkdir "$dir/sends/$number.text" && cd "$dir/sends/$number.text" && write_pieces; } || reply disk
loads='' piece=0
pastes="copy-mode -q -t $target"
while [ $piece -lt "$pieces" ]; do
    loads="$loads
load-buffer -b af-$id-$piece $piece"
    pastes="$pastes ; paste-buffer -d -p -r -b af-$id-$piece -t $target"
    piece=$((piece + 1))
done

dialog_is_up && reply dialog
if [ -n "$tag" ]; then
    ln -s "$number" "$dir/sends/tag.$tag" 2>/dev/null || reply repeated
    record delivering "$tag"
fi
record sending "$mode $preview"
size=$(wc -c <"$log")
if ! when_alive "$pastes" "$loads"; then
    printf '%s\n' "$loads" | sed 's/^load\(.*\) .*/delete\1/' | tmx source-file - 2>/dev/null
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
while [ $polls -lt $((echo_polls / 10 + pieces)) ] && now=$(wc -c <"$log") && [ "$now" != "$size" ]; do
    polls=$((polls + 1)) size=$now
    sleep 0.03
done

before=$(tmx capture-pane -p -e -t "$target")
dialog_is_up && reply dialog-after-paste
when_alive "copy-mode -q -t $target ; send-keys -t $target $submit_key" '' || reply dead
outcome=entered
printf 'written\n%s\n' "$before"
