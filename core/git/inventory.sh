# Lists files as the file system sees them, so that no setting of git's can hide one.
# Uses: git/common

# inventory FOLDER [TEST...]: `MODE SIZE MODIFIED CHANGED INODE LINKS PATH`, between tabs, for all that passes
# find's tests. MODE is in hex. No program can set CHANGED back. It fails unless the list is whole.
inventory() (
    cd "$1" || exit
    shift
    if has_gnu_stat; then
        option=-c format="//%f$tab%s$tab%y$tab%z$tab%i$tab%h$tab%n"
    else
        option=-f format="//%Xp$tab%z$tab%Fm$tab%Fc$tab%i$tab%l$tab%N"
    fi
    # No path holds two slashes together, so a line that starts without them is the rest of a name.
    { TZ=UTC LC_ALL=C find . "$@" -exec stat "$option" "$format" {} + && echo //whole; } | columns '
        function quoted(name,    text, i, letter) {
            if (name !~ /[\001-\037\177"\\]/) return name
            for (i = 1; i <= length(name); i++) {
                letter = substr(name, i, 1)
                text = text (letter in escape ? "\\" escape[letter] : letter)
            }
            return "\"" text "\""
        }
        BEGIN {
            for (i = 1; i < 32; i++) escape[sprintf("%c", i)] = i < 7 || i > 13 ? sprintf("%03o", i) : substr("abtnvfr", i - 6, 1)
            escape["\177"] = "177"; escape["\""] = "\""; escape["\\"] = "\\"
        }
        substr($0, 1, 2) != "//" { path = path "\n" $0; next }
        path != "" { print stamp quoted(path) }
        { at = index($0, FS "./"); stamp = substr($0, 3, at - 2); path = at ? substr($0, at + 3) : ""; whole = $0 == "//whole" }
        END { exit !whole }'
)

# modified_at FILE: in the form that `inventory` gives, which sorts as text.
modified_at() { if has_gnu_stat; then TZ=UTC stat -c %y "$1"; else stat -f %Fm "$1"; fi; }
