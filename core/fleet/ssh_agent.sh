# Sessions reach an ssh-agent through a link, which a later login can point at its own agent.
# Uses: shell/prelude
# Inputs: print_environment()
agent_links=$fleet/ssh-agents

# socket_in ENVIRONMENT: its ssh-agent's socket. A link is someone's own arrangement, or ours already, and a
# link to it could make a loop.
socket_in() (
    unset SSH_AUTH_SOCK
    eval "$1" >/dev/null 2>&1
    case ${SSH_AUTH_SOCK-} in /*) [ -L "$SSH_AUTH_SOCK" ] || printf %s "$SSH_AUTH_SOCK" ;; esac
)

# link_to SOCKET: prints the path of a link to it. Sessions of one login share theirs.
link_to() {
    # A socket's path can have no more than 103 bytes on macOS.
    [ "$1" ] && [ $(($(printf %s "$agent_links" | wc -c))) -le 98 ] && mkdir -p "$agent_links" || return
    number=1
    while link=$agent_links/$number; do
        [ -L "$link" ] || ln -s "$1" "$link" 2>/dev/null || [ -L "$link" ] || return
        [ "$(readlink "$link")" != "$1" ] || break
        number=$((number + 1))
    done
    printf %s "$link"
}

is_socket() { [ -S "$1" ]; }

# A forwarded socket outlives its connection for a while, and then accepts and never answers.
agent_answers() {
    is_socket "$1" || return
    command -v ssh-add >/dev/null || return 0
    complaint=$(
        SSH_AUTH_SOCK=$1 ssh-add -l 2>&1 >/dev/null &
        tries=0
        while kill -0 $! 2>/dev/null; do
            [ $((tries += 1)) -le 100 ] || { kill $! && echo silent && break; }
            sleep 0.02
        done
    )
    [ -z "$complaint" ]
}

# renew_links is_socket|agent_answers: points the links that fail this test at the login's agent, if that answers.
renew_links() {
    for link in "$agent_links"/*; do
        [ -L "$link" ] && ! "$1" "$link" || continue
        [ "${offered+known}" ] || offered=$(socket_in "$(print_environment)")
        agent_answers "$offered" && ln -sf "$offered" "$link" || return
    done
}
unset offered
