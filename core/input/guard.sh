# The last lines by which a harness knows its dialogs.
# Inputs: guard guard_lines

# shows_dialog SCREEN
shows_dialog() {
    [ -n "$guard" ] && printf '%s\n' "$1" | LC_ALL=C sed -e 's/ *$//' -e '/^$/d' | tail -n "$guard_lines" |
        grep -Eq -e "$guard"
}
