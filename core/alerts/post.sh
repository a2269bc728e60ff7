# Posts to `notify.url`. The URL and the text reach curl on its input, so they show in no argument list.
# Uses: shell/prelude

# Sets `url`, `after`, `format`, `with_screen` and `label`, and fails if nothing is to be posted.
read_notify() {
    url='' after='' format='' with_screen='' label=''
    # shellcheck source=/dev/null
    [ -e "$fleet/notify" ] && command . "$fleet/notify" && [ "$url" ]
}

# request TITLE LINES: curl's configuration.
request() {
    printf '%s\n' "$url" "$1" "$2" | LC_ALL=C tr -d '\000-\011\013-\037\177' | LC_ALL=C awk -v format="$format" '
        # curl reads a quoted value as JSON does.
        function quoted(text,  i, each, out) {
            for (i = 1; i <= length(text); i++) {
                each = substr(text, i, 1)
                out = out (each == "\n" ? "\\n" : each == "\"" || each == "\\" ? "\\" each : each)
            }
            return "\"" out "\""
        }
        NR == 1 { print "url = " quoted($0); next }
        NR == 2 { title = $0; next }
        { text = text (NR > 3 ? "\n" : "") $0 }
        END {
            if (format == "slack") {
                gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text); gsub(/>/, "\\&gt;", text)
                text = "{\"text\":" quoted(text) ",\"mrkdwn\":false,\"unfurl_links\":false,\"unfurl_media\":false}"
            } else if (format == "discord") {
                for (i = 1; i <= length(text); i++) {
                    each = substr(text, i, 1)
                    plain = plain (index("\\*_~`|<>#[]", each) ? "\\" : "") each
                }
                text = "{\"content\":" quoted(plain) ",\"allowed_mentions\":{\"parse\":[]},\"flags\":4}"
            } else print "header = " quoted("Title: " title)
            print "header = " quoted("Content-Type: " (format == "text" ? "text/plain; charset=utf-8" : "application/json"))
            print "data-raw = " quoted(text)
        }'
}

# post TITLE LINES: starts curl as `$!`. It prints the HTTP status, and has the same few variables whoever calls.
post() {
    request "$1" "$2" | env -i PATH="$PATH:/usr/bin:/bin" HOME="${HOME-}" \
        curl -s -g -m 10 -o /dev/null -w '%{http_code}' -K - 2>/dev/null &
}
