# Pastes a text and, unless `mode` is draft, submits it. It prints the screen as it was before Enter.
# The detail of `written` is `hidden` if the program did not show the text, which then is not recorded.
# A `tag` is delivered at most once.
# Uses: input/ticket input/composer
# Inputs: pieces write_pieces() longest_line is_one_line preview mode tag
# Inputs: submit_keys delay gap echo_polls settle_polls text_polls attachments
# Replies: written dead disk too-long repeated dialog changed dialog-after-paste not-in-composer

# each_piece LINE: that line for each piece, with the piece's number for every @.
each_piece() {
    awk -v count="$pieces" -v line="$1" 'BEGIN { for (i = 0; i < count; i++) { each = line; gsub(/@/, i, each); print each } }'
}

# when_alive COMMANDS [PREPARATION]: prints what the commands print, and fails if the pane is dead.
when_alive() {
    said=$(tmx source-file - 2>/dev/null <<END
${2-}
if -F -t $target '$alive' {
$1
display -p af-typed
}
END
)
    [ "${said%af-typed}" != "$said" ] && printf %s "${said%af-typed}"
}

# times_shown SCREEN: how often the text's last letters are on it.
times_shown() {
    printf '%s\n' "$ending" "$1" | LC_ALL=C awk '
        NR == 1 { end = substr($0, length($0) > 12 ? length($0) - 11 : 1); next }
        { gsub(/[^A-Za-z0-9]/, ""); all = all $0 }
        END { print end == "" ? 0 : gsub(end, "", all) }'
}

# Agents take an Enter that comes with a paste for part of it, so wait until the paste has been drawn.
await_drawing() {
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
}

# all_attached BOX: each file is in the composer, as a note or still as a path. On the last poll it may have
# scrolled out of view.
all_attached() {
    [ "$attachments" = 0 ] || [ $((polls + 1)) -ge "$text_polls" ] ||
        [ "$(printf '%s\n' "$1" | tr -d ' ' | LC_ALL=C awk '{ print gsub(/\[Image|\.(png|PNG|jpe?g|JPE?G|gif|webp)/, "") }')" -ge "$attachments" ]
}

# Sets `after` to a screen whose composer holds the text, or ends the script.
await_text() {
    wanted=text polls=0
    [ "$pieces" -gt 0 ] || wanted=nothing
    while after=$(tmx capture-pane -p -t "$target") || reply dead; do
        dialog_is_up "$after" && reply dialog-after-paste
        if box=$(composer_holds $wanted "$after") && all_attached "$box"; then
            [ -z "$top" ] || [ -z "$echoes" ] || [ $wanted = nothing ] || [ "$box" != "$box_before" ] && return
            # The text may be word for word what the agent was suggesting there.
            [ $polls -lt 10 ] || return 0
        fi
        [ $((polls += 1)) -lt "$text_polls" ] || reply not-in-composer
        sleep 0.05
    done
}

# `shown` is yes, no, or empty while it depends on what the program draws.
modes=$(stty -a <"$pane_tty")
case $modes in *[[:space:]]-echo[[:space:]]*) shown='' ;; *) shown=yes ;; esac
case $modes in
*-icanon*) [ "$is_one_line" ] && [ -z "$top" ] || shown=yes ;;
*icanon*)
    # No composer reads whole lines. What does, such as a shell that a crashed agent left, would run each one.
    [ -z "$top" ] || [ -z "$echoes" ] || [ "$is_one_line" ] || reply changed
    # The terminal driver would cut a longer line short.
    if [ -d /proc/self ]; then limit=4095; else limit=1023; fi
    [ "$longest_line" -le $limit ] || reply too-long $limit
    gap=0 echo_polls=0 settle_polls=1 shown=${shown:-no}
    ;;
esac

{ mkdir "$dir/sends/$number.text" && cd "$dir/sends/$number.text" && write_pieces; } || reply disk
loads=$(each_piece "load-buffer -b af-$id-@ @")
pastes="copy-mode -q -t $target
$(each_piece "paste-buffer -d -p -r -b af-$id-@ -t $target")"

before=''
[ -z "$guard$top" ] && [ "$shown" ] || before=$(tmx capture-pane -p -t "$target") || reply dead
dialog_is_up "$before" && reply dialog
box_before=$(composer_holds nothing "$before") || reply changed
if [ -n "$tag" ]; then
    ln -s "$number" "$dir/sends/tag.$tag" 2>/dev/null || reply repeated
    # A turn that is typed with no record of it would wait in its queue for ever.
    record delivering "$tag" || { rm -f "$dir/sends/tag.$tag"; reply disk; }
fi
if [ "$shown" = yes ]; then record sending "$mode $preview"; else record sending "$mode"; fi || reply disk
size=$(wc -c <"$log")
if ! when_alive "$pastes" "$loads"; then
    each_piece "delete-buffer -b af-$id-@" | tmx source-file - 2>/dev/null
    reply dead
fi

await_drawing
await_text
# One call takes the screen and presses the key, so that as little time as can be passes after the check.
enter="copy-mode -q -t $target
$(printf '%s\n' "$submit_keys" | sed "s/^/send-keys -t $target /")"
[ "$mode" != draft ] || enter=''
drawn=$(when_alive "capture-pane -p -e -t $target
$enter") || reply dead
[ "$mode" = draft ] || outcome=entered

if [ -z "$shown" ] && [ "$(times_shown "$after")" -gt "$(times_shown "$before")" ]; then
    shown=yes
    [ "$mode" = draft ] || record echoed "$preview"
fi
if [ "$shown" = yes ]; then begin_reply written; else begin_reply written hidden; fi
printf '%s\n' "$drawn"
