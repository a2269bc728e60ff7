# What a session's watcher can tell from the harness's `away` signs. This is proof of rest, and not a status:
# whatever it does not know counts as busy. Each `read_` function prints assignments.
# Uses: shell/prelude input/guard
# Inputs: signs composers placeholder file_field has_sidebar

# with_signs SOURCE PROGRAM [VARIABLE=VALUE...]: runs awk on the input. `meaning` is that of a line, and `hear`
# moves `state` on. Once a prompt has been typed, an ending counts only after the agent has begun on it.
with_signs() {
    source=$1 program=$2
    shift 2
    SIGNS=$signs COMPOSERS=$composers PLACEHOLDER=$placeholder LC_ALL=C awk -v source="$source" '
        function meaning(line, wanted,  i) {
            for (i = 1; i <= count; i++) if (from[i] == wanted && line ~ regex[i]) return means[i]
            return ""
        }
        function hear(word, place,  before) {
            before = state
            if (word == "" || word == "note") return 0
            if (word == "permission" || word == "question") { asked = word; asked_at = place; state = "working"; return 0 }
            if (word == "working") asked = ""
            if (word == "ready") state = state == "" ? word : state == "working" ? "interrupted" : state
            else if (word == "ended") state = state == "" ? "ready" : state == "working" ? word : state
            else state = word
            if (state != before) state_at = place
            return state != before
        }
        BEGIN {
            count = split(ENVIRON["SIGNS"], regex, "\n")
            for (i = 1; i <= count; i++) {
                split(regex[i], words, " "); from[i] = words[1]; means[i] = words[2]
                sub(/^[^ ]* [^ ]* /, "", regex[i])
            }
        }
        '"$program" "$@" -
}

has_signs() { case "
$signs" in *"
$1 "*) ;; *) false ;; esac }

# What the events say. Each `_at` is a line's number there, and each `_offset` a place in the log.
hooks='' hooks_at=0 hook_asked='' hook_asked_at=0 file='' signal='' signal_at=0 name='' part=0
next_turn='' running='' ticket=0 typing=0 was_typed='' typed_at=0 typed_offset=0 answers=0
looked_at=0 looked_offset=0 collected_offset=0 closed='' unplugged='' ending='' ending_at=0
read_events() {
    with_signs events '
        function quoted(text) { gsub(/\047/, "\047\\\047\047", text); return "\047" text "\047" }
        !match($0, /^[0-9][^ ]* [0-9]+ /) { next }
        { line = substr($0, RLENGTH + 1); kind = $3 }
        kind == "start" {
            state = asked = ending = closed = unplugged = running = name = file = signal = ""
            first = turns + 1; typed_at = NR; typed_offset = $2; was_typed = ""; looked_offset = -1; typing = 0
        }
        kind == "turn" && match(line, /^turn ."id":"[a-z0-9.]+"/) { queue[++turns] = substr(line, 13, RLENGTH - 13) }
        kind == "delivering" || kind == "turn-ended" { gone[$4] }
        kind == "delivering" { running = $4 }
        kind == "turn-ended" && $4 == running && $5 != "cancelled" { running = "" }
        kind == "ticket" && $4 + 0 > ticket { ticket = $4 + 0; typing = 1 }
        kind == "sent" && $4 + 0 >= ticket { typing = 0 }
        kind == "sending" && $4 != "draft" {
            state = $4 == "queue" && state == "working" ? state : "typed"
            asked = signal = ""; typed_at = NR; typed_offset = $2; was_typed = $4; collected = 0
        }
        kind ~ /^(seen|attached|keys|sending|dismissed)$/ { looked_at = NR; looked_offset = $2 }
        kind == "seen" && $4 == "collected" { collected = $2 }
        kind == "keys" && $4 == "answer" { answers++ }
        kind == "rotate" { typed_offset = collected = 0; looked_offset = -1; part = NR }
        kind == "rename" { name = substr(line, 8) }
        kind == "signal" { signal = $4 == "done" ? "done" : "waiting"; signal_at = NR }
        kind == "unplugged" || kind == "replugged" { unplugged = kind == "unplugged" ? 1 : "" }
        kind == "closing" { closed = 1 }
        kind == "exit" && ending == "" { ending = $4 + 0; ending_at = NR }
        kind ~ /^hook:/ {
            word = meaning(line, source); hear(word, NR)
            if (word == "ended" && match(line, "\"(" field ")\": ?\"[^\"]*")) {
                file = substr(line, RSTART, RLENGTH); sub(/^"[^"]*": ?"/, "", file)
            }
        }
        END {
            for (i = first; i <= turns && next_turn == ""; i++) if (!(queue[i] in gone)) next_turn = queue[i]
            print "hooks=" state, "hooks_at=" state_at + 0, "hook_asked=" asked, "hook_asked_at=" asked_at + 0
            print "next_turn=" next_turn, "running=" quoted(running), "ticket=" ticket + 0, "typing=" typing + 0
            print "was_typed=" quoted(was_typed), "typed_at=" typed_at + 0, "typed_offset=" typed_offset + 0, "part=" part + 0
            print "looked_at=" looked_at + 0, "looked_offset=" looked_offset + 0, "collected_offset=" collected + 0
            print "signal=" signal, "signal_at=" signal_at + 0, "closed=" closed, "ending=" ending, "ending_at=" ending_at + 0
            print "unplugged=" unplugged, "answers=" answers + 0, "name=" quoted(name), "file=" quoted(file)
        }' "field=$file_field" <"$dir/events"
}

output='' output_offset=0 output_asked='' output_asked_offset=0
# read_output SIZE OFFSET MODE: the log from OFFSET on, where a prompt was typed in this mode, or else its end.
read_output() {
    start=$2 state=${3:+typed}
    [ "$3" != queue ] || state=working
    [ $(($1 - start)) -le 262144 ] || start=$(($1 - 262144)) state=working
    tail -c "+$((start + 1))" "$log" | LC_ALL=C tr '\033\n\000' '\n  ' | with_signs output '
        /^]/ { hear(meaning($0, source), offset) }
        { offset += length($0) + 1 }
        END { print "output=" state, "output_offset=" state_at + 0, "output_asked=" asked, "output_asked_offset=" asked_at + 0 }
    ' "state=$state" "offset=$start"
}

# file_says_ended PATH
file_says_ended() {
    tail -c 1048576 "$1" | with_signs conversation '
        (word = meaning($0, source)) != "" && word != "note" { last = word }
        END { exit last != "ended" }'
}

shown='' top='' bottom='' rows_below=0 known=''
# Reads a capture with its colours. `top` is empty unless it shows an empty composer, of which it gives the frame
# as `input/composer` takes it.
read_screen() {
    with_signs screen '
        function style(codes,  n, code, i) {
            if (!(n = split(codes, code, ";"))) dim = reverse = 0
            for (i = 1; i <= n; i++)
                if (code[i] ~ /^[345]8$/) i += code[i + 1] == 5 ? 2 : 4
                else if (code[i] == 0) dim = reverse = 0
                else if (code[i] == 2 || code[i] == 22) dim = code[i] == 2
                else if (code[i] == 7 || code[i] == 27) reverse = code[i] == 7
        }
        function edge(text) { return match(text, /^ *[^ -~]+/) ? substr(text, 1, min(RLENGTH, match(text, /[^ ]/) + 8)) : "" }
        function min(a, b) { return a < b ? a : b }
        function fits(first, n,  i) {
            for (i = 1; i <= n; i++) if (marked[first + i - 1] !~ wanted[i]) return 0
            if ((top = edge(row[first])) == "") return 0
            # Otherwise it is a past prompt, or the blank end of a longer draft.
            for (i = first + n; i <= NR; i++) if (index(row[i], top) == 1) return 0
            return index(row[first - 1], top) != 1
        }
        {
            gsub(/\033]8;[^\033]*\033./, "")
            n = split($0, run, "\033"); row[NR] = marked[NR] = cursor = ""
            for (i = 1; i <= n; i++) {
                text = run[i]
                if (i > 1 && match(text, /^.[0-9;:]*m/)) { style(substr(text, 2, RLENGTH - 2)); text = substr(text, RLENGTH + 1) }
                if (text == "") continue
                gsub(/\302\240/, " ", text)
                row[NR] = row[NR] text
                # A drawn cursor on the first letter of a placeholder is part of it.
                if (dim && (text ~ /[A-Za-z0-9]/ || marked[NR] ~ /\f *$/)) { text = "\f"; cursor = "" }
                marked[NR] = marked[NR] cursor
                cursor = reverse && !dim && length(text) == 1 ? text : ""
                if (cursor == "") marked[NR] = marked[NR] text
            }
            marked[NR] = marked[NR] cursor
            if (ENVIRON["PLACEHOLDER"] != "" && $0 ~ ENVIRON["PLACEHOLDER"]) marked[NR] = "\f"
            gsub(/\f[\f ]*/, "\f", marked[NR]); sub(/ +$/, "", marked[NR]); sub(/ +$/, "", row[NR])
            if ((word = meaning(row[NR], source)) != "") shown = word == "note" ? "" : word
        }
        END {
            # Given one character, the awk of a Mac splits at newlines too.
            looks = split(ENVIRON["COMPOSERS"], look, "\t+")
            for (j = 1; j <= looks && !last; j++) {
                n = split(look[j], wanted, "\n")
                for (first = NR - n + 1; first > 0 && !fits(first, n); ) first--
                if (first > 0) last = first + n - 1
            }
            if (!last) top = ""
            bottom = last > first ? edge(row[last]) : ""
            for (i = 1; last && i <= NR; i++) {
                if (sidebar || (i >= first && (i <= last || bottom == ""))) known = known " " row[i]
                if (i <= last || row[i] == "") continue
                below++
                if (shown == "" || shown == "ready") shown = (word = meaning(row[i], "footer")) == "" ? shown : word
            }
            gsub(/[^A-Za-z0-9 ]/, "", known); gsub(/ +/, " ", known)
            printf "shown=%s top=\047%s\047 bottom=\047%s\047 rows_below=%d known=\047%s\047\n", shown, top, bottom, below, known
        }' "sidebar=$has_sidebar"
}
