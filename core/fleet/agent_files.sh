# Runs a harness's `find` as the agent would see things, and prints the paths that it gives, or with
# `contents` what the files hold.
# Uses: shell/prelude shell/processes
# Inputs: find_files() variables conversation work_dir group contents
# Replies: ok

# shellcheck source=/dev/null
[ ! -f "$dir/account" ] || . "$dir/account"
pids=$(processes | LC_ALL=C awk -v group="$group" '$3 == group { print $1 }')
# A wrapper script may have chosen another account than the one that the session was opened with.
while IFS= read -r setting; do
    case " HOME $variables " in *" ${setting%%=*} "*) [ -z "$setting" ] || export "${setting?}" ;; esac
done <<END
$(for pid in $pids; do variables_of "$pid"; done)
END

begin_reply ok
export conversation work_dir
(find_files) 2>/dev/null | while IFS= read -r path; do
    if [ "$contents" ]; then cat "$path" 2>/dev/null && echo; else printf '%s\n' "$path"; fi
done
