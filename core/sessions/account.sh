# The variables that say where an agent keeps its login, as lines of `sh` that bring their values back.
# Inputs: account_variables

# print_export NAME VALUE. It uses no program, since PATH may be anything.
print_export() {
    af_rest=$2 af_quoted='' af_mark="'"
    while [ "$af_rest" != "${af_rest#*$af_mark}" ]; do
        af_quoted=$af_quoted${af_rest%%$af_mark*}"'\\''"
        af_rest=${af_rest#*$af_mark}
    done
    printf "export %s='%s'\n" "$1" "$af_quoted$af_rest"
}

# print_account ENVIRONMENT: the values that they have once those lines of `sh` have run.
# shellcheck disable=SC2086,SC2154
print_account() (
    set -- "$1" $account_variables
    unset $account_variables
    eval "$1" >/dev/null 2>&1
    shift
    for af_name; do
        eval "af_set=\${$af_name+1} af_value=\${$af_name-}"
        if [ "$af_set" ]; then print_export "$af_name" "$af_value"; else echo "unset $af_name"; fi || exit
    done
)
