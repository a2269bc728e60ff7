# Prints the folders whose names begin so. Given: parent start.
echo ok
cd "$parent" 2>/dev/null || exit 0
for each in "$start"*/; do [ ! -d "$each" ] || printf '%s\n' "$each"; done | head -n 500
