# Gives the host the settings of `notify.url` or, with none, takes them away.
# Uses: shell/prelude
# Inputs: settings
# Replies: ok disk
umask 077
if [ -z "$settings" ]; then
    rm -f "$fleet/notify" || reply disk
    reply ok
fi
afresh=afresh
[ ! -e "$fleet/notify" ] || afresh=
mkdir -p "$fleet" && printf %s "$settings" >"$fleet/notify.$$" && mv "$fleet/notify.$$" "$fleet/notify" ||
    { rm -f "$fleet/notify.$$"; reply disk; }
for name in $(tmx list-sessions -F '#{session_name}' 2>/dev/null); do
    [ ! -e "$data/sessions/${name#af-}/watch.sh" ] ||
        tmx run-shell -b -t "=$name:" "/bin/sh #{q:session_path}/watch.sh $afresh"
done >/dev/null 2>&1
reply ok
