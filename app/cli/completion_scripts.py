"""What each shell loads for completion."""

# Each shell passes the words so far, the last one unfinished, and reads lines of `value<TAB>description`.
SCRIPTS = {
    "bash": r"""_af() {
    local line=${COMP_LINE:0:COMP_POINT} words value
    # COMP_WORDS is also split at : and =, so read the line as the shell would.
    read -a words <<<"$line"
    [[ $line == *[^\\][[:space:]] ]] && words+=("")
    local whole=${words[${#words[@]}-1]} quote=
    [[ $whole == [\"\']* ]] && quote=1 && words[${#words[@]}-1]=${whole:1}
    COMPREPLY=()
    while IFS=$'\t' read -r value _; do
        [[ $value == */ ]] && compopt -o nospace 2>/dev/null
        [[ $quote ]] || printf -v value %q "$value"
        [[ $whole == *:* && $COMP_WORDBREAKS == *:* ]] && value=${value#*:}
        COMPREPLY+=("${value/#\\~/\~}")
    done < <(command af __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _af af
""",
    "zsh": r"""#compdef af
_af() {
    local line
    local -a found folders
    for line in ${(f)"$(command af __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
        if [[ ${line%%$'\t'*} == */ ]]; then
            folders=(1)
        else
            found+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
        fi
    done
    (( $#folders )) && _files -/
    _describe af found
}
if [[ $funcstack[1] == _af ]]; then _af "$@"; else compdef _af af; fi
""",
    "fish": """function __af_complete
    set -l typed (commandline -ct | string unescape)
    command af __complete (commandline -opc)[2..] "$typed" 2>/dev/null
end
complete -c af -f -a '(__af_complete)'
""",
}
