# What must be on the screen for af to type. status/may_type.py works out the inputs.
# Uses: shell/prelude input/guard
# Inputs: dialog_hooks events_offset
# Inputs: top bottom echoes rows_below known letters ending last_sign command

# dialog_is_up SCREEN
dialog_is_up() {
    shows_dialog "$1" && return
    # A hook can announce a dialog before it is drawn.
    [ -n "$dialog_hooks" ] && tail -c "+$((events_offset + 1))" "$dir/events" | grep -Fq -e "$dialog_hooks"
}

# composer_holds nothing|text SCREEN: prints the composer's rows, and fails unless they hold nothing new, or
# the text and nothing new before it. What follows the text may be the agent's own hint.
# The values come on the input, a line each, so that no text shows in `ps`.
composer_holds() {
    [ -n "$top" ] || return 0
    printf '%s\n' "$top" "$bottom" "$known" "$letters" "$ending" "$last_sign" "$command" "$2" |
        LC_ALL=C awk -v wanted="$1" -v echoes="$echoes" -v rows_below="$rows_below" '
        # An indented edge may have moved, since the pane can be resized.
        function is_edge(row, edge) {
            if (sub(/^ +/, "", edge)) sub(/^ +/, "", row)
            return index(row, edge) == 1
        }
        function ends(whole, part) { return substr(whole, length(whole) - length(part) + 1) == part }
        # The text may go on from a draft of ours, with no space between.
        function goes_on(word,  old) {
            for (old in seen) if (index(word, old) == 1 && index(letters, substr(word, length(old) + 1)) == 1) return 1
        }
        NR <= 7 { given[NR] = $0 ""; next }
        { row[++rows] = $0 }
        END {
            top = given[1]; bottom = given[2]; letters = given[4]; ending = given[5]
            last_sign = given[6]; command = given[7]
            count = split(given[3], words, " ")
            for (i = 1; i <= count; i++) seen[words[i]]
            last = rows + 1
            if (bottom != "")
                for (last = rows; last && !is_edge(row[last], bottom); last--) below += row[last] ~ /[^ ]/
            for (first = last - 1; first > 0 && !is_edge(row[first], top); ) first--
            if (first < 1) exit 1
            while (bottom != "" && first > 1 && is_edge(row[first - 1], top)) first--
            for (i = first + (bottom != ""); i < last; i++) box = box " " row[i]
            print box
            if (!echoes) exit 0
            if (wanted == "text" && command != "") exit !index(box, command)
            # A few more rows may appear below the composer as text is pasted.
            if (below > rows_below + 3) exit 1
            # A note such as [Pasted 30 lines] stands for the text.
            if (wanted == "text") gsub(/\[[^][]*[0-9.][^][]*\]/, " \001 ", box)
            count = split(box, words, " ")
            for (i = 1; i <= count; i++) {
                word = words[i] ""
                if (word == "\001") exit 0
                gsub(/[^A-Za-z0-9]/, "", word)
                if (word == "") continue
                is_text = wanted == "text" && (index(letters, word) || goes_on(word))
                if (is_text && (ends(letters, word) || ends(word, letters))) exit 0
                if (!is_text && !(word in seen)) exit 1
            }
            exit wanted == "text" && !(ending == "" && index(box, last_sign))
        }'
}
