# Removes what is stored of finished sessions. The reply's detail names those that turned out to be running.
# Uses: sessions/claim
# Inputs: ids
# Replies: ok disk
umask 077
mkdir -p "$fleet"
running=$(tmx list-panes -a -F '#{?pane_dead,,#{pane_start_command}}' 2>/dev/null)
kept=''
set --
for id in $ids; do
    dir=$data/sessions/$id
    case $running in *"session.sh run $id"*) kept="$kept $id" && continue ;; esac
    if is_claimed; then kept="$kept $id" && continue; fi
    set -- "$@" "sessions/$id" "logs/$id.log" "baselines/$id"
    [ ! -e "$data/sessions/$id/parts" ] || rm -f "$data/logs/$id".*.log "$data/logs/$id".*.log.gz
done
(cd "$data" && rm -rf "$@") || reply disk
for id in $ids; do
    case $kept in *"$id"*) ;; *) announce - || reply disk ;; esac
done
reply ok "$kept"
