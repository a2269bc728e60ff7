# One script at a time starts a finished session again. A claim whose script has gone, as in a reboot, is void.
# Uses: shell/prelude
is_claimed() {
    [ -h "$dir/opening" ] && case $(arguments_of "$(readlink "$dir/opening")") in *af-script*) ;; *) false ;; esac
}

claim() { ln -s $$ "$dir/opening" 2>/dev/null || { ! is_claimed && unclaim && ln -s $$ "$dir/opening"; }; }

unclaim() { rm -f "$dir/opening"; }
