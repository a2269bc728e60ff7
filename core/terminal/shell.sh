# Becomes the user's shell.
# Inputs: folder greeting
cd "$folder" || { printf 'Press Enter to go back. '; read -r _; exit 1; }
printf '\n%s\n' "$greeting"
exec "${SHELL:-/bin/sh}"
