# The variables that say where an agent keeps its login, as lines of `sh` that bring their values back.
# Inputs: account_variables

# print_account ENVIRONMENT: the values that they have once those lines of `sh` have run.
# shellcheck disable=SC2086,SC2154
print_account() (
    set -- "$1" $account_variables
    unset $account_variables
    eval "$1" >/dev/null 2>&1
    shift
    for af_name; do
        eval "af_set=\${$af_name+1} af_rest=\${$af_name-}"
        if [ -z "$af_set" ]; then
            printf 'unset %s\n' "$af_name" || exit
            continue
        fi
        af_quoted=
        while [ "$af_rest" != "${af_rest#*\'}" ]; do
            af_quoted=$af_quoted${af_rest%%\'*}\'\\\'\'
            af_rest=${af_rest#*\'}
        done
        printf "export %s='%s'\n" "$af_name" "$af_quoted$af_rest" || exit
    done
)
