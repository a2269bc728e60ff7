# Prints, as `export` lines, what the user would have after logging in.
dump='exec /bin/sh -c "echo af-environment; export -p"'

# A start-up file may wait for input, hang, or start something else and never run our command.
attempt() {
    "$@" </dev/null 2>/dev/null &
    shell=$!
    {
        trap '[ $! = $shell ] || kill -s KILL $!; wait; exit' TERM
        sleep 10 &
        wait && kill -s KILL $shell
    } >/dev/null 2>&1 &
    wait $shell 2>/dev/null
    kill $! 2>/dev/null
    wait
}

# Reads up to the end mark only: a daemon that a start-up file leaves behind holds the pipe open.
exports() {
    { attempt "$@" && printf '\naf-environment-ends\n'; } | LC_ALL=C sed -n '/^af-environment-ends$/q;p'
}

csh_login() { echo "$dump" | "$SHELL" -l; }

# Version managers such as nvm and conda set PATH only in an interactive shell.
for flags in -ilc -lc; do
    case ${SHELL:=/bin/sh} in
    *csh) found=$(exports csh_login) ;;
    *) found=$(exports "$SHELL" $flags "$dump") ;;
    esac
    case $found in *af-environment*) break ;; esac
    found=af-environment$(export -p)
done
printf '%s\n' "${found#*af-environment}"
# The connection ends long before the session does.
echo 'unset SSH_CLIENT SSH_CONNECTION SSH_TTY PS1'
if [ -d /proc/self ]; then utf8=C.UTF-8; else utf8=en_US.UTF-8; fi
echo "export LANG=\"\${LANG:-$utf8}\""
