# Whatever types into a pane takes a numbered ticket, and waits for the one before. There is no lock to go stale.
# `strict` means that the caller's check of the screen is void once someone else has typed.
# Uses: shell/prelude shell/pane
# Inputs: number strict
# Replies: dead disk overtaken
umask 077
pane_is_alive || reply dead
until ln -s $$ "$dir/sends/$number" 2>/dev/null; do
    [ -L "$dir/sends/$number" ] || reply disk
    if [ "$strict" ]; then
        record ticket "$number"
        reply overtaken
    fi
    number=$((number + 1))
done
outcome=
# The caller may be dead by then, and a word written to it would be fatal.
trap 'cd /; exec >/dev/null 2>&1; rm -rf "$dir/sends/$number.text"; record sent "$number $outcome"; true >"$dir/sends/$number.done"' EXIT
record ticket "$number" || reply disk

previous=$dir/sends/$((number - 1))
while [ ! -e "$previous.done" ] && holder=$(readlink "$previous"); do
    case $(arguments_of "$holder") in *af-script*) sleep 0.02 ;; *) break ;; esac
done
