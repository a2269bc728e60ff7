# Renames a session, unless a live one has claimed the name.
# Uses: shell/prelude shell/pane
# Inputs: name name_key
# Replies: ok taken disk
umask 077
said=$(find_pane && tmx source-file - 2>/dev/null <<END
if -F -t $target '$alive' { if -F '$(name_is_taken "$name_key")' { display -p taken } { set -t $target @af_name $name_key } }
END
)
[ "$said" = taken ] && reply taken
{ record rename "$name" && announce +; } || reply disk
reply ok
