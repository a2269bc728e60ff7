# Presses keys. Comes after ticket.sh. Given: expected (lines that must be on the screen), and the function press.
if [ -n "$expected" ]; then
    shown=$(screen)
    while IFS= read -r line; do
        case $shown in *"$line"*) ;; *) reply changed ;; esac
    done <<END
$expected
END
fi
record keys
tmx copy-mode -q -t "$target"
press || reply dead
reply pressed
