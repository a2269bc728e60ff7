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
    [ $? != 137 ] || echo af-too-slow
    kill $! 2>/dev/null
    wait
}

# Reads up to the end mark only: a daemon that a start-up file leaves behind holds the pipe open.
exports() {
    { attempt "$@" && printf '\naf-environment-ends\n'; } | LC_ALL=C sed -n '/^af-environment-ends$/q;p'
}

csh_login() { echo "$dump" | "$SHELL" -l; }

try_login() {
    case ${SHELL:=/bin/sh} in
    *csh) found=$(exports csh_login) ;;
    *) found=$(exports "$SHELL" "$1" "$dump") ;;
    esac
    case $found in *af-environment*) ;; *) false ;; esac
}

# Some start-up files run tmux and exit, unless they are in tmux already. This names a server that cannot exist.
try_as_in_tmux() {
    case $found in *af-too-slow*) return 1 ;; esac
    export TMUX=/dev/null/none,0,0
    try_login -ilc && found="$found
unset TMUX" && return
    unset TMUX
    false
}

# Others do so whenever they see that the login is by SSH.
unset SSH_CLIENT SSH_CONNECTION SSH_TTY
# Version managers such as nvm and conda set PATH only in an interactive shell.
try_login -ilc || try_as_in_tmux || try_login -lc || found=af-environment$(export -p)
printf '%s\n' "${found#*af-environment}"
# The connection ends long before the session does.
echo 'unset SSH_CLIENT SSH_CONNECTION SSH_TTY PS1'
if [ -d /proc/self ]; then utf8=C.UTF-8; else utf8=en_US.UTF-8; fi
echo "export LANG=\"\${LANG:-$utf8}\""
