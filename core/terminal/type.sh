# Runs each line of its input as tmux commands on the pane.
# Uses: shell/prelude shell/pane

# A line that was cut short never runs. Pasting into a dead pane crashes the server, so tmux itself checks.
find_pane || exit
record keys
while IFS= read -r commands; do
    printf "if -F -t %s '%s' { copy-mode -q -t %s ; %s }\n" "$target" "$alive" "$target" "$commands" |
        tmx source-file -
done
